{{/* The keys of slurm.conf, as {KEY: TEXT}. Slurm's own keys in slurmConfig win over the chart's values. */}}
{{- define "slurm.settings" -}}
{{- $name := .Release.Name }}{{ $c := .Values.slurmConfig }}{{ $accounting := .Values.accounting }}
{{- $settings := dict "ClusterName" (.Values.clusterName | default $name) "SlurmUser" "slurm"
  "StateSaveLocation" "/var/lib/slurm/slurmctld" "SlurmctldParameters" $c.slurmCtld.additionalParameters
  "SelectType" "select/cons_tres" "GresTypes" "gpu" "ReturnToService" 2 "MailProg" "/bin/true"
  "MaxNodeCount" $c.maxNodeCount "TreeWidth" $c.treeWidth "ResumeRate" $c.resumeRate
  "DefMemPerCPU" $c.defMemPerCPU "InactiveLimit" $c.inactiveLimit "KillWait" $c.killWait "WaitTime" $c.waitTime
  "SelectTypeParameters" $c.selectTypeParameters "ProctrackType" $c.slurmCtld.procTrackType
  "TaskPlugin" $c.slurmCtld.taskPlugin "SlurmctldTimeout" $c.slurmCtld.timeout "JobSubmitPlugins" $c.slurmCtld.jobSubmitPlugins
  "SlurmdTimeout" $c.slurmd.timeout "SuspendTime" $c.slurmd.suspendTime }}
{{- if include "slurm.usesSlurmKey" . }}
{{- $_ := merge $settings (dict "AuthType" "auth/slurm" "CredType" "cred/slurm") }}
{{- end }}
{{- if $accounting.enabled }}
{{- $_ := set $settings "AccountingStorageType" "accounting_storage/slurmdbd" }}
{{- $_ := set $settings "AccountingStorageHost" (printf "%s-accounting-0" $name) }}
{{- $_ := set $settings "AccountingStorageEnforce" $c.slurmCtld.accountingStorageEnforce }}
{{- with $accounting.external }}{{ if .enabled }}
{{- $_ := set $settings "AccountingStorageHost" (required "accounting.external needs a host" .host) }}
{{- $_ := set $settings "AccountingStoragePort" .port }}
{{- $_ := set $settings "AccountingStorageUser" .user }}
{{- end }}{{ end }}
{{- end }}
{{- $own := include "slurm.ownKeys" . | fromJson }}
{{- if or .Values.rest.enabled $own.AuthAltTypes }}
{{- $_ := merge $settings (dict "AuthAltTypes" "auth/jwt" "AuthAltParameters" "jwt_key=/config/jwt/jwt_hs256.key") }}
{{- end }}
{{- range $key, $value := $own }}{{ $_ := set $settings $key $value }}{{ end }}
{{- range $key, $value := $settings }}{{ $_ := set $settings $key (include "slurm.text" $value) }}{{ end }}
{{- $_ := set $settings "SlurmctldParameters" (prepend (splitList "," $settings.SlurmctldParameters) "enable_configless" | compact | uniq | join ",") }}
{{- if and .Values.compute.ssh.enabled (contains "cgroup" $settings.ProctrackType) (not (hasKey $own "PrologFlags"))
  (not (regexMatch "(?im)^\\s*PrologFlags" ($c.extraConfig | default ""))) }}
{{- $_ := set $settings "PrologFlags" "Contain" }}
{{- end }}
{{- /* Otherwise a job would get the small limit on locked memory of the pod that submits it. */}}
{{- if not (regexMatch "(?im)^\\s*PropagateResourceLimits" (append (keys $own) ($c.extraConfig | default "") | join "\n")) }}
{{- range include "slurm.groups" . | fromJson }}
{{- if include "slurm.hasRdma" . }}{{ $_ := set $settings "PropagateResourceLimitsExcept" "MEMLOCK" }}{{ end }}
{{- end }}
{{- end }}
{{- toJson $settings }}
{{- end }}

{{/* The keys of slurmConfig that start with a capital, as Slurm spells them. */}}
{{- define "slurm.ownKeys" -}}
{{- $known := dict }}{{ $own := dict }}
{{- range .Files.Lines "files/slurm-keys.txt" }}{{ $_ := set $known (lower .) . }}{{ end }}
{{- range $key, $value := .Values.slurmConfig }}{{ if and (regexMatch "^[A-Z]" $key) (not (kindIs "invalid" $value)) }}
{{- if not (hasKey $known (lower $key)) }}
{{- fail (printf "slurmConfig.%s: slurm.conf has no such key; if your Slurm is newer than this chart, use slurmConfig.extraConfig" $key) }}
{{- end }}
{{- $_ := set $own (get $known (lower $key)) $value }}
{{- end }}{{ end }}
{{- toJson $own }}
{{- end }}

{{- define "slurm.usesCgroups" -}}
{{- $settings := include "slurm.settings" . | fromJson }}
{{- if contains "cgroup" (print $settings.ProctrackType $settings.TaskPlugin $settings.JobAcctGatherType) }}true{{ end }}
{{- end }}

{{- define "slurm.conf" -}}
{{- $settings := include "slurm.settings" . | fromJson -}}
ClusterName={{ $settings.ClusterName }}
{{- range include "slurm.controllers" . | splitList "," }}
SlurmctldHost={{ . }}
{{- end }}
{{- range $key, $text := omit $settings "ClusterName" }}
{{- /* Slurm takes a list of these scripts as a line for each. */}}
{{- range regexMatch "^(Pro|Epi)log(Slurmctld)?$" $key | ternary (splitList "," $text) (list $text) | compact }}
{{ $key }}={{ regexMatch "\\s" . | ternary (printf "\"%s\"" .) . | replace "#" "\\#" }}
{{- end }}
{{- end }}
Include partitions.conf
Include extraConfig.conf
{{ end }}

{{/* A text is the whole file, and a map changes the default. */}}
{{- define "slurm.cgroupConf" -}}
{{- $given := .Values.slurmConfig.cgroupConfig }}
{{- if not (include "slurm.usesCgroups" .) }}{{ print "CgroupPlugin=disabled\n" }}
{{- else if kindIs "string" $given }}{{ $given }}
{{- else }}
{{- $keys := dict "CgroupPlugin" "autodetect" "IgnoreSystemd" true "ConstrainCores" true "ConstrainDevices" true "ConstrainRAMSpace" true }}
{{- range $key, $value := $given }}
{{- range keys $keys }}{{ if eq (lower .) (lower $key) }}{{ $_ := unset $keys . }}{{ end }}{{ end }}
{{- $_ := set $keys $key $value }}
{{- end }}
{{- include "slurm.lines" (list $keys "=") }}
{{- end }}
{{- end }}
