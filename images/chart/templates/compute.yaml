{{- $mounts := (include "slurm.commonMounts" (list . false) | fromJson).mounts }}
{{- $mounts = append $mounts (dict "path" "/config/health" "configMap" (dict "name" (printf "%s-health" .Release.Name))) }}
{{- /* The runtime's own /dev/shm has 64 MB. This one is as large as the pod's memory limit. */}}
{{- $mounts = append $mounts (dict "path" "/dev/shm" "emptyDir" (dict "medium" "Memory")) }}
{{- range $kind := list "prolog" "epilog" }}
{{- $maps := get $.Values.slurmConfig.slurmd (printf "%sConfigMap" $kind) }}
{{- range kindIs "slice" $maps | ternary $maps (list $maps) | compact }}
{{- $mounts = append $mounts (dict "path" (printf "/config/%s.d/%s" $kind .) "configMap" (dict "name" .)) }}
{{- end }}
{{- end }}
{{- range $name, $group := include "slurm.groups" . | fromJson }}
{{- if and (contains "cgroup" (print $.Values.slurmConfig.slurmCtld.procTrackType $.Values.slurmConfig.slurmCtld.taskPlugin)) (not ($group.securityContext | default dict).privileged) }}
{{- fail (printf "cgroup plugins need compute.securityContext.privileged: true, which the group %s lacks" $name) }}
{{- end }}
{{- include "slurm.statefulSet" (dict "root" $ "name" $name "values" $group "shared" true
  "container" "slurmd" "target" "compute" "args" (list "run" "compute") "mounts" $mounts
  "env" (list (dict "name" "SLURM_CONF_SERVER" "value" (include "slurm.controllers" $))
    (dict "name" "SLURM_INIT_NODE_GROUP" "value" $name))
  "ports" (list (dict "name" "slurmd" "containerPort" 6818))
  "updateStrategy" (dict "type" "RollingUpdate" "rollingUpdate" (dict "maxUnavailable" $group.maxUnavailable))) }}
{{- end }}
---
# Gives every pod a name in DNS, and is what Prometheus finds them by.
apiVersion: v1
kind: Service
metadata: {{- include "slurm.metadata" (list . .Release.Name (dict "annotations" .Values.compute.annotations
  "labels" (merge (dict "slurm-init/pods" .Release.Name) (.Values.compute.labels | default dict)))) | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {slurm-init/cluster: {{ .Release.Name | quote }}}
  ports: [{name: metrics, port: {{ int .Values.metrics.port }}}]
