{{- include "slurm.values" . }}
{{- if .Values.syncJob.enabled }}
{{- $name := .Release.Name }}{{ $v := .Values }}{{ $controllers := include "slurm.controllers" . | splitList "," }}
{{- $replicas := dict }}
{{- range $group, $own := include "slurm.groups" . | fromJson }}
{{- if not $own.onePerHost }}{{ $_ := set $replicas $group (hasKey $own "replicas" | ternary $own.replicas 1) }}{{ end }}
{{- end }}
{{- range $part := list "login" "rest" }}{{ with get $v $part }}{{ if .enabled }}{{ $_ := set $replicas $part .replicas }}{{ end }}{{ end }}{{ end }}
{{- $env := list (dict "name" "TIMEOUT" "value" (toString (int $v.syncJob.timeoutSeconds))) }}
{{- if not $v.syncJob.failIfHeld }}{{ $env = append $env (dict "name" "ALLOW_HELD" "value" "1") }}{{ end }}
{{- $rules := list }}
{{- if include "slurm.runsSlurmdbd" . }}
{{- /* A controller holds a change back until a new slurmdbd answers. */}}
{{- $_ := set $replicas "accounting" 1 }}
{{- $env = append $env (dict "name" "AFTER" "value" (printf "statefulset/%s-accounting" $name)) }}
{{- $rules = list (dict "apiGroups" (list "apps") "resources" (list "statefulsets") "verbs" (list "get" "list" "watch") "resourceNames" (list (printf "%s-accounting" $name))) }}
{{- end }}
{{- $pods := $controllers }}
{{- range $part, $count := $replicas }}{{ range until (int $count) }}{{ $pods = append $pods (printf "%s-%s-%d" $name $part .) }}{{ end }}{{ end }}
{{- $maps := $v.controller.etcConfigMap }}
{{- range list "init" "slurm" "maintenance" "users" "extra" }}{{ $maps = append $maps (printf "%s-%s" $name .) }}{{ end }}
{{- range concat $v.global.volumes ($v.controller.volumes | default list) }}{{ $maps = append $maps (.configMap | default dict).name }}{{ end }}
{{- $rules = concat $rules (list
  (dict "apiGroups" (list "") "resources" (list "pods") "verbs" (list "get" "patch") "resourceNames" $pods)
  (dict "apiGroups" (list "") "resources" (list "pods/exec") "verbs" (list "get" "create") "resourceNames" $controllers)
  (dict "apiGroups" (list "") "resources" (list "configmaps") "verbs" (list "get") "resourceNames" ($maps | compact | uniq))) }}
{{- include "slurm.job" (dict "root" . "name" "sync" "values" $v.syncJob "events" "post-upgrade,post-rollback"
  "command" (concat (list "kubectl-slurm_sync" $name) $pods) "isVerdict" true "env" $env "rules" $rules) }}
{{- end }}
