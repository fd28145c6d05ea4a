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

{{/* [root, values, labels, annotations]: the inside of a pod's metadata. */}}
{{- define "slurm.podMetadata" -}}
{{- $root := index . 0 }}{{ $v := index . 1 }}{{ $global := $root.Values.global }}
{{- $ours := dict "app.kubernetes.io/name" $root.Chart.Name "app.kubernetes.io/instance" $root.Release.Name }}
{{- include "slurm.fields" (dict "labels" (merge (index . 2) $ours ($v.labels | default dict) $global.labels)
  "annotations" (merge (index . 3) ($v.annotations | default dict) $global.annotations)) }}
{{- end }}

{{/* The members of a map that are not empty. The API server would drop the others, and a diff would show that. */}}
{{- define "slurm.fields" -}}
{{- range $key, $value := . }}{{ if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}{{ end }}
{{- end }}

{{/* A container's resources, with each number as the text that the API server makes of it. */}}
{{- define "slurm.resources" -}}
{{- $resources := deepCopy (. | default dict) }}
{{- range $amounts := pick $resources "requests" "limits" }}
{{- range $name, $amount := $amounts }}
{{- $_ := unset $amounts $name }}
{{- with include "slurm.text" $amount }}{{ $_ := set $amounts $name . }}{{ end }}
{{- end }}
{{- end }}
{{- toJson $resources }}
{{- end }}

{{/* [root, target, {repository, tag}] */}}
{{- define "slurm.image" -}}
{{- $root := index . 0 }}{{ $own := index . 2 | default dict }}
{{- $image := printf "%s:%s" ($own.repository | default (printf "%s/%s" $root.Values.image.repository (index . 1)))
  ($own.tag | default $root.Values.image.tag | default $root.Chart.AppVersion | toString) }}
{{- if regexMatch "coreweave[^:]*/(sunk|slurm-containers)[^:]*/|:.*-coreweave\\.[0-9]" $image }}
{{- fail (printf "%s is one of SUNK's images, which have no slurm-init; remove that repository and tag, or build an image as docs/guides/images.md says" $image) }}
{{- end -}}
image: {{ quote $image }}
imagePullPolicy: {{ $root.Values.global.imagePullPolicy }}
{{- end }}

{{/* The Secrets by kind, and under "made" the KIND=NAME of those that the chart has to make. */}}
{{- define "slurm.secrets" -}}
{{- $v := .Values }}{{ $given := dict "jwt" $v.jwt.existingSecret }}
{{- if include "slurm.usesSlurmKey" . }}{{ $_ := set $given "auth" $v.auth.existingSecret }}
{{- else }}{{ $_ := set $given "munge" $v.munge.existingSecret }}{{ end }}
{{- if $v.login.enabled }}{{ $_ := set $given "ssh" $v.login.sshKeys.existingSecret }}{{ end }}
{{- if $v.syncer.enabled }}{{ $_ := set $given "syncer" $v.syncer.existingSecret }}{{ end }}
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

{{/* Admission policies came with Kubernetes 1.30, and belong to no namespace. */}}
{{- define "slurm.guardsScaleDown" -}}
{{- if and .Values.syncer.nodePermissions.enabled (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}true{{ end }}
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
