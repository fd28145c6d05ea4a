{{/* [root, name, depth, into]: merges into `into` the definitions that this one names, then this one. Lists are joined. */}}
{{- define "slurm.overlay" -}}
{{- $root := index . 0 }}{{ $name := index . 1 }}{{ $depth := index . 2 }}{{ $into := index . 3 }}
{{- if gt $depth 16 }}{{ fail (printf "compute.nodes.%s: its definitions name each other" $name) }}{{ end }}
{{- if not (hasKey $root.Values.compute.nodes $name) }}{{ fail (printf "compute.nodes has no definition %s; SUNK's presets are not part of this chart, so write out what one stands for" $name) }}{{ end }}
{{- $own := get $root.Values.compute.nodes $name | default dict }}
{{- range $own.definitions }}{{ include "slurm.overlay" (list $root . (add1 $depth) $into) }}{{ end }}
{{- range $key, $value := omit $own "definitions" "enabled" }}
{{- $former := get $into $key }}
{{- if and (kindIs "slice" $value) (kindIs "slice" $former) }}{{ $_ := set $into $key (concat $former $value | uniq) }}
{{- else if and (kindIs "map" $value) (kindIs "map" $former) }}{{ $_ := mergeOverwrite $former (deepCopy $value) }}
{{- else if not (kindIs "invalid" $value) }}{{ $_ := set $into $key (deepCopy $value) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Each enabled group's values, by name. */}}
{{- define "slurm.groups" -}}
{{- $groups := dict }}
{{- range $name, $own := .Values.compute.nodes }}
{{- if and $own $own.enabled }}
{{- if or (has $name (list "controller" "login" "accounting" "database" "rest" "default")) (not (regexMatch "^[a-z0-9]([a-z0-9-]*[a-z0-9])?$" $name)) (gt (len (print $.Release.Name $name)) 51) }}
{{- fail (printf "compute.nodes.%s: a group's name goes into its pods' names, so it must be short, of lower-case letters, digits and '-', and not that of another part" $name) }}
{{- end }}
{{- $group := omit $.Values.compute "nodes" "annotations" "labels" | deepCopy }}
{{- include "slurm.overlay" (list $ $name 0 $group) }}
{{- $_ := set $group "resources" (include "slurm.groupResources" ($group.resources | default dict) | fromJson) }}
{{- $_ := set $groups $name $group }}
{{- end }}
{{- end }}
{{- toJson $groups }}
{{- end }}

{{/* Slurm gives jobs all of a node's limits, so Kubernetes has to keep that much free for the pod. */}}
{{- define "slurm.groupResources" -}}
{{- $requests := .requests | default dict }}{{ $limits := .limits | default dict }}
{{- range $key, $least := dict "cpu" "100m" "memory" "256Mi" }}
{{- if kindIs "invalid" (index $requests $key) }}{{ $_ := set $requests $key (get $limits $key | default $least) }}{{ end }}
{{- end }}
{{- set . "requests" $requests | toJson }}
{{- end }}
