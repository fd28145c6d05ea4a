{{- include "slurm.values" . }}
{{- /* Keys made by a template would be new at each `helm template`, and would be stored in Helm's release records. */}}
{{- $missing := list }}
{{- range (include "slurm.secrets" . | fromJson).made }}
{{- if not (lookup "v1" "Secret" $.Release.Namespace (splitList "=" . | last)) }}{{ $missing = append $missing . }}{{ end }}
{{- end }}
{{- with $missing }}
{{- include "slurm.job" (dict "root" $ "name" "secrets" "values" $.Values.secretJob "events" "pre-install,pre-upgrade"
  "command" (prepend . "make-secrets")
  "rules" (list (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "create")))) }}
{{- end }}
