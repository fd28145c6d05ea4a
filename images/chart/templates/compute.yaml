{{- include "slurm.values" . }}
{{- $mounts := (include "slurm.commonMounts" (list . false) | fromJson).mounts }}
{{- $mounts = append $mounts (dict "path" "/config/health" "configMap" (dict "name" (printf "%s-health" .Release.Name))) }}
{{- /* The runtime's own /dev/shm has 64 MB. This one is as large as the pod's memory limit. */}}
{{- $mounts = append $mounts (dict "path" "/dev/shm" "emptyDir" (dict "medium" "Memory")) }}
{{- /* The syncer writes there what the host's labels say. It is mounted with the syncer off too, so that turning that off replaces no pod. */}}
{{- $mounts = append $mounts (dict "path" "/config/init.d/slurm-init-host" "downwardAPI" (dict "items" (list
  (dict "path" "host.yaml" "fieldRef" (dict "apiVersion" "v1" "fieldPath" "metadata.annotations['slurm-init/host-settings']"))))) }}
{{- range $kind := list "prolog" "epilog" }}
{{- range get $.Values.compute (printf "%sConfigMap" $kind) }}
{{- $mounts = append $mounts (dict "path" (printf "/config/%s.d/%s" $kind .) "configMap" (dict "name" .)) }}
{{- end }}
{{- end }}
{{- range $name, $group := include "slurm.groups" . | fromJson }}
{{- $_ := set $group "securityContext" (include "slurm.computeSecurity" (list $ $name $group) | fromJson) }}
{{- if $.Values.syncer.enabled }}{{ $_ := set $group "updateStrategy" (dict "type" "OnDelete") }}{{ end }}
{{- $env := list (dict "name" "SLURM_CONF_SERVER" "value" (include "slurm.controllers" $)) (dict "name" "SLURM_INIT_NODE_GROUP" "value" $name) }}
{{- /* A DaemonSet's pods have a new name each time, and a pod on the host's network has the host's. */}}
{{- if or $group.onePerHost $group.hostNetwork }}
{{- $env = append $env (dict "name" "SLURM_INIT_NODE_NAME" "valueFrom"
  (dict "fieldRef" (dict "apiVersion" "v1" "fieldPath" ($group.onePerHost | default false | ternary "spec.nodeName" "metadata.name")))) }}
{{- end }}
{{- include "slurm.statefulSet" (dict "root" $ "name" $name "values" $group "shared" true
  "container" "slurmd" "target" "compute" "args" (list "run" "compute") "mounts" $mounts "env" $env
  "ports" (list (dict "name" "slurmd" "containerPort" 6818))) }}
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
