{{- define "slurm.conf" -}}
{{- $name := .Release.Name }}{{ $c := .Values.slurmConfig }}{{ $accounting := .Values.accounting -}}
ClusterName={{ .Values.clusterName | default $name }}
{{- range include "slurm.controllers" . | splitList "," }}
SlurmctldHost={{ . }}
{{- end }}
{{- if include "slurm.usesSlurmKey" . }}
AuthType=auth/slurm
CredType=cred/slurm
{{- end }}
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmctldParameters={{ prepend $c.slurmCtld.additionalParameters "enable_configless" | uniq | join "," }}
SelectType=select/cons_tres
GresTypes=gpu
ReturnToService=2
MailProg=/bin/true
{{- $settings := dict "MaxNodeCount" $c.maxNodeCount "TreeWidth" $c.treeWidth "ResumeRate" $c.resumeRate
  "DefMemPerCPU" $c.defMemPerCPU "InactiveLimit" $c.inactiveLimit "KillWait" $c.killWait "WaitTime" $c.waitTime
  "SelectTypeParameters" $c.selectTypeParameters "ProctrackType" $c.slurmCtld.procTrackType
  "TaskPlugin" $c.slurmCtld.taskPlugin "SlurmctldTimeout" $c.slurmCtld.timeout "JobSubmitPlugins" $c.slurmCtld.jobSubmitPlugins
  "SlurmdTimeout" $c.slurmd.timeout "SuspendTime" $c.slurmd.suspendTime }}
{{- if and .Values.compute.ssh.enabled (contains "cgroup" $c.slurmCtld.procTrackType) (not (regexMatch "(?im)^\\s*PrologFlags" ($c.extraConfig | default ""))) }}
{{- $_ := set $settings "PrologFlags" "Contain" }}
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
{{- range $key, $value := $settings }}
{{- /* A number is a float here, which would print a million as 1e+06. */}}
{{- if kindIs "float64" $value }}
{{ $key }}={{ int64 $value }}
{{- else if and (not (kindIs "invalid" $value)) (toString $value) }}
{{ $key }}={{ $value }}
{{- end }}
{{- end }}
{{- if .Values.rest.enabled }}
AuthAltTypes=auth/jwt
AuthAltParameters=jwt_key=/config/jwt/jwt_hs256.key
{{- end }}
Include partitions.conf
Include extraConfig.conf
{{ end }}
