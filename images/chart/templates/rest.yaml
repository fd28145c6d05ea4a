{{- include "slurm.values" . }}
{{- if .Values.rest.enabled }}
{{- $name := .Release.Name }}{{ $v := .Values.rest }}
{{- include "slurm.statefulSet" (dict "root" . "name" "rest" "values" $v
  "container" "slurmrestd" "target" "controller" "args" (list "run" "rest") "uid" 402
  "ports" (list (dict "name" "slurmrestd" "containerPort" 6820))
  "mounts" (list (dict "path" "/config/init" "configMap" (dict "name" (printf "%s-init" $name)))
    (dict "path" "/config/users" "configMap" (dict "name" (printf "%s-users" $name)))
    (dict "path" "/config/slurm" "configMap" (dict "name" (printf "%s-slurm" $name))))) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "slurm.metadata" (list . (printf "%s-rest" $name) $v.service) | nindent 2 }}
spec:
  type: {{ $v.service.type }}
  selector: {{- include "slurm.selector" (list . "rest") | nindent 4 }}
  ports: {{ prepend $v.service.additionalPorts (dict "name" "slurmrestd" "port" $v.service.port "targetPort" 6820) | toJson }}
{{- end }}
