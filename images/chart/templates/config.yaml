{{- include "slurm.values" . }}
{{- $name := .Release.Name }}{{ $v := .Values }}{{ $c := $v.slurmConfig }}
{{- $groups := include "slurm.groups" . | fromJson }}
{{- $gres := $c.gresConfig }}
{{- $nodes := dict }}
{{- range $group, $own := $groups }}
{{- $node := pick $own "staticFeatures" "gres" "gresGpu" "config" "switchPath" "initialState" "initialStateReason" }}
{{- $_ := set $nodes $group (set $node "gracePeriod" (printf "%ds" (sub (int $own.terminationGracePeriodSeconds) 5 | max 0))) }}
{{- if $own.gresGpu }}{{ $gres = $gres | default "AutoDetect=nvidia\n" }}{{ end }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slurm.metadata" (list . (printf "%s-slurm" $name) dict) | nindent 2 }}
data:
  {{- /* Text from the user goes in separate files, so that an error gives the user's own line numbers. */}}
  {{- $files := dict "slurm.conf" (include "slurm.conf" .) "partitions.conf" ($v.compute.partitions | default "")
    "extraConfig.conf" ($c.extraConfig | default "") "cgroup.conf" (include "slurm.cgroupConf" .) }}
  {{- with $gres }}{{ $_ := set $files "gres.conf" . }}{{ end }}
  {{- with $v.compute.plugstackConfig }}{{ $_ := set $files "plugstack.conf" (printf "%s\n" (join "\n" .)) }}{{ end }}
  {{- if ($v.compute.oci | default dict).enabled }}{{ $_ := set $files "oci.conf" (.Files.Get "files/oci.conf") }}{{ end }}
  {{- toYaml $files | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slurm.metadata" (list . (printf "%s-init" $name) dict) | nindent 2 }}
data:
  {{- $init := pick $v "s6" "watch" "extra" "s6Overlay" }}
  {{- $_ := set $init "syncer" (pick $v.syncer "nodesetUpdateJobPreemption" "port") }}
  {{- $_ := set $init "munge" (pick $v.munge "args" "deliveryTime") }}
  {{- $_ := set $init "link" ($v.link | default dict) }}
  {{- $_ := set $init "metrics" (pick $v.metrics "enabled" "port") }}
  {{- $_ := set $init "controller" (pick $v.controller "s6" "watch") }}
  {{- $_ := set $init "login" (pick $v.login "s6" "watch" "sshdConfig") }}
  {{- $_ := set $init "accounting" (pick $v.accounting "s6" "watch" "config") }}
  {{- $_ := set $init "rest" (pick $v.rest "s6" "watch" "args") }}
  {{- $compute := pick $v.compute "s6" "watch" "ssh" "sshdConfig" "autoPartition" "generateTopology" "removeAfter" "initialStateReason" "pyxis" "memoryGuard" }}
  {{- $_ := set $compute "health" (omit ($v.compute.health | default dict) "scripts") }}
  {{- $_ := set $init "compute" (set $compute "nodes" $nodes) }}
  {{- dict "values.yaml" (printf "%s\n" (toYaml $init)) | toYaml | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slurm.metadata" (list . (printf "%s-maintenance" $name) dict) | nindent 2 }}
{{- with $v.maintenance }}
data: {{ dict "windows.yaml" (printf "%s\n" (toYaml .)) | toJson }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slurm.metadata" (list . (printf "%s-users" $name) dict) | nindent 2 }}
{{- $users := dict }}{{ range $file, $text := $v.users }}{{ if $text }}{{ $_ := set $users $file $text }}{{ end }}{{ end }}
{{- include "slurm.fields" (dict "data" $users) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slurm.metadata" (list . (printf "%s-health" $name) dict) | nindent 2 }}
{{- include "slurm.fields" (dict "data" ($v.compute.health | default dict).scripts) }}
---
# A Secret, because a directory may be given its password here.
apiVersion: v1
kind: Secret
metadata: {{- include "slurm.metadata" (list . (printf "%s-directory" $name) dict) | nindent 2 }}
data:
  directory.yaml: {{ $v.directoryService | empty | ternary dict (pick $v "directoryService") | toYaml | b64enc | quote }}
