{{/*
Rewrites .Values in place, so that the other templates see one form of each value. Every file that
renders something starts with this. What has been left out goes to .Values.ignored: {ADVICE: [KEY]}.
*/}}
{{- define "slurm.values" -}}
{{- if not (hasKey .Values "ignored") }}
{{- $_ := set .Values "ignored" dict }}
{{- range .Files.Get "files/sunk-values.yaml" | fromYamlArray }}
{{- $advice := .advice }}
{{- range .keys }}{{ include "slurm.ignore" (list $ $.Values (splitList "." .) list $advice) }}{{ end }}
{{- end }}
{{- include "slurm.ignoreImageValues" . }}
{{- include "slurm.takeOtherForms" . }}
{{- /* The values of an earlier release, which --reuse-values passes on, lack the newer defaults. */}}
{{- range $part, $defaults := .Files.Get "files/defaults.yaml" | fromYaml }}
{{- $own := get $.Values $part | default dict }}
{{- range $key, $value := $defaults }}{{ if kindIs "invalid" (index $own $key) }}{{ $_ := set $own $key $value }}{{ end }}{{ end }}
{{- $_ := set $.Values $part $own }}
{{- end }}
{{- end }}
{{- end }}

{{/* [root, map, keys below it, keys above it, advice]: removes that value. A key `*` is each in turn. */}}
{{- define "slurm.ignore" -}}
{{- $root := index . 0 }}{{ $map := index . 1 }}{{ $below := index . 2 }}{{ $above := index . 3 }}{{ $advice := index . 4 }}
{{- if kindIs "map" $map }}
{{- range $key, $value := $map }}{{ if has (first $below) (list $key "*") }}
{{- if rest $below }}{{ include "slurm.ignore" (list $root $value (rest $below) (append $above $key) $advice) }}
{{- else }}
{{- $_ := unset $map $key }}
{{- if not (kindIs "invalid" $value) }}
{{- $_ := set $root.Values.ignored $advice (append (get $root.Values.ignored $advice | default list) (append $above $key | join ".")) }}
{{- end }}
{{- end }}
{{- end }}{{ end }}
{{- end }}
{{- end }}

{{/* Values that fit only SUNK's images. */}}
{{- define "slurm.ignoreImageValues" -}}
{{- $v := .Values }}
{{- range $key, $value := $v.slurmConfig }}
{{- if and (regexMatch "^[A-Z]" $key) (regexMatch "/usr/share/sunk/|=/etc/jwt/" (toString $value)) }}
{{- include "slurm.ignore" (list $ $v (list "slurmConfig" $key) list "Remove them. They name files of SUNK's images, and the chart has its own.") }}
{{- end }}
{{- end }}
{{- $parts := dict "rest" "Remove them. slurmrestd refuses to run as SlurmUser, so it has the uid 402." }}
{{- range $part := (include "slurm.directories" . | fromJson).enabled | ternary (list "controller" "accounting") list }}
{{- if not (get $v $part).containers }}{{ $_ := set $parts $part "Remove them. With a directory these pods start as root, for sssd." }}{{ end }}
{{- end }}
{{- range $part, $advice := $parts }}
{{- range $key := list "runAsUser" "runAsGroup" }}
{{- if eq (get ((get $v $part).securityContext | default dict) $key | toString) "401" }}
{{- include "slurm.ignore" (list $ $v (list $part "securityContext" $key) list $advice) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Where SUNK has had two places or two forms for a value, this moves it to ours. */}}
{{- define "slurm.takeOtherForms" -}}
{{- $v := .Values }}{{ $c := $v.slurmConfig }}
{{- range $key := list "prologConfigMap" "epilogConfigMap" }}
{{- $_ := set $v.compute $key (include "slurm.names" (list (get $c.slurmd $key) (get $v.compute $key)) | fromJsonArray) }}
{{- end }}
{{- $_ := set $v.controller "etcConfigMap" (include "slurm.names" (list $c.slurmCtld.etcConfigMap $v.controller.etcConfigMap) | fromJsonArray) }}
{{- range $ours, $theirs := dict "readinessProbe" $v.login.sshdReadinessProbe "livenessProbe" $v.login.sshdLivenessProbe "startupProbe" $v.login.sshdStartupProbe }}
{{- if and $theirs $theirs.enabled $theirs.config }}{{ $_ := set $v.login $ours $theirs.config }}{{ end }}
{{- end }}
{{- if kindIs "map" $v.login.sshdConfig }}
{{- $_ := set $v.login "sshdConfig" (include "slurm.lines" (list $v.login.sshdConfig " ")) }}
{{- end }}
{{- $database := $v.accounting.config | default dict }}
{{- $_ := set $v.accounting "config" (dict "slurmdbdExtraConfig"
  (print (include "slurm.lines" (list (omit $database "slurmdbdExtraConfig") "=")) ($database.slurmdbdExtraConfig | default ""))) }}
{{- range $key, $value := (($v.syncer.config | default dict).syncer | default dict) }}{{ $_ := set $v.syncer $key $value }}{{ end }}
{{- end }}

{{/* A list of values, of which each is a name, a list of names or nothing, as one list. */}}
{{- define "slurm.names" -}}
{{- $names := list }}
{{- range . }}{{ $names = concat $names (kindIs "slice" . | ternary . (list .)) }}{{ end }}
{{- $names | compact | uniq | toJson }}
{{- end }}

{{/* A value as a config file has it. A number is a float here, which would print a million as 1e+06. */}}
{{- define "slurm.text" -}}
{{- if kindIs "bool" . }}{{ ternary "yes" "no" . }}
{{- else if kindIs "slice" . }}{{ range $index, $item := . }}{{ if $index }},{{ end }}{{ include "slurm.text" $item }}{{ end }}
{{- else if not (kindIs "invalid" .) }}{{ kindIs "float64" . | ternary (toJson .) (toString .) }}
{{- end }}
{{- end }}

{{/* [map, separator]: a line for each key that has a value. */}}
{{- define "slurm.lines" -}}
{{- range $key, $value := index . 0 }}
{{- with include "slurm.text" $value }}{{ printf "%s%s%s\n" $key (index $ 1) . }}{{ end }}
{{- end }}
{{- end }}
