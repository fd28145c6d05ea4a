{{/* Names and labels. Those that take a list want the root context first. */}}

{{- define "slurm.selector" -}}
slurm-init/cluster: {{ (index . 0).Release.Name | quote }}
app.kubernetes.io/component: {{ index . 1 | quote }}
{{- end }}

{{/* [root, name, {labels, annotations}]: the inside of an object's metadata. */}}
{{- define "slurm.metadata" -}}
{{- $root := index . 0 }}{{ $own := index . 2 -}}
name: {{ index . 1 | quote }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- $ours := dict "app.kubernetes.io/name" $root.Chart.Name "app.kubernetes.io/instance" $root.Release.Name
    "app.kubernetes.io/managed-by" $root.Release.Service "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version) }}
  {{- merge $ours ($own.labels | default dict) $root.Values.global.labels | toYaml | nindent 2 }}
{{- with merge dict ($own.annotations | default dict) $root.Values.global.annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* [root, target, {repository, tag}] */}}
{{- define "slurm.image" -}}
{{- $root := index . 0 }}{{ $own := index . 2 | default dict -}}
image: {{ printf "%s:%s" ($own.repository | default (printf "%s/%s" $root.Values.image.repository (index . 1)))
  ($own.tag | default $root.Values.image.tag | default $root.Chart.AppVersion | toString) | quote }}
imagePullPolicy: {{ $root.Values.global.imagePullPolicy }}
{{- end }}

{{/* The Secrets by kind, and under "made" the KIND=NAME of those that the chart has to make. */}}
{{- define "slurm.secrets" -}}
{{- $v := .Values }}{{ $given := dict "jwt" $v.jwt.existingSecret }}
{{- if include "slurm.usesSlurmKey" . }}{{ $_ := set $given "auth" $v.auth.existingSecret }}
{{- else }}{{ $_ := set $given "munge" $v.munge.existingSecret }}{{ end }}
{{- if $v.login.enabled }}{{ $_ := set $given "ssh" $v.login.sshKeys.existingSecret }}{{ end }}
{{- if include "slurm.runsSlurmdbd" . }}{{ $_ := set $given "mysql" $v.mysql.auth.existingSecret }}{{ end }}
{{- $names := dict "made" list }}
{{- range $kind, $name := $given }}
{{- $_ := set $names $kind ($name | default (printf "%s-%s" $.Release.Name $kind)) }}
{{- if not $name }}{{ $_ := set $names "made" (append $names.made (printf "%s=%s" $kind (get $names $kind))) }}{{ end }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{/* The values of an earlier release, which --reuse-values passes on, have no `auth`. */}}
{{- define "slurm.usesSlurmKey" -}}
{{- if eq ((.Values.auth | default dict).type | default "munge") "slurm" }}true{{ end }}
{{- end }}

{{/* The controllers' pods, primary first, with commas between them. */}}
{{- define "slurm.controllers" -}}
{{- range until (.Values.controller.replicas | default 1 | int) }}{{ if . }},{{ end }}{{ $.Release.Name }}-controller-{{ . }}{{ end }}
{{- end }}

{{- define "slurm.runsSlurmdbd" -}}
{{- if and .Values.accounting.enabled (not .Values.accounting.external.enabled) }}true{{ end }}
{{- end }}

{{/* The Secrets of the enabled directories; "enabled" says whether there is a directory at all. */}}
{{- define "slurm.directories" -}}
{{- $secrets := list }}{{ $enabled := false }}
{{- range .Values.directoryService.directories }}
{{- if .enabled }}{{ $enabled = true }}{{ $secrets = concat $secrets (list .ldapsCert (.user | default dict).existingSecret) }}{{ end }}
{{- end }}
{{- dict "enabled" $enabled "secrets" ($secrets | compact | uniq) | toJson }}
{{- end }}
