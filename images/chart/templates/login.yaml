{{- include "slurm.values" . }}
{{- if .Values.login.enabled }}
{{- $name := .Release.Name }}{{ $compute := .Values.compute }}
{{- $v := deepCopy .Values.login }}
{{- /* Users see the same files here as their jobs do. */}}
{{- range $key := list "volumes" "volumeMounts" }}
{{- $_ := set $v $key (concat (get $compute $key | default list) (get $v $key | default list) | uniq) }}
{{- end }}
{{- $mounts := concat (include "slurm.commonMounts" (list . false) | fromJson).mounts (list
  (dict "path" "/config/ssh.d/host-keys" "secret" (dict "secretName" (include "slurm.secrets" . | fromJson).ssh "defaultMode" 0400))
  (dict "path" "/config/ssh/authorized_keys" "configMap" (dict "name" (printf "%s-authorized-keys" $name)))) }}
{{- $_ := set $v "securityContext" ($v.securityContext | default dict) }}
{{- include "slurm.addCapabilities" (list $v.securityContext (list "SYS_CHROOT" "AUDIT_WRITE")) }}
{{- include "slurm.statefulSet" (dict "root" . "name" "login" "values" $v "shared" true
  "container" "sshd" "target" "login" "args" (list "run" "login") "mounts" $mounts
  "env" (list (dict "name" "SLURM_CONF_SERVER" "value" (include "slurm.controllers" .)))
  "ports" (list (dict "name" "ssh" "containerPort" 22))) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slurm.metadata" (list . (printf "%s-authorized-keys" $name) dict) | nindent 2 }}
{{- with $v.authorizedKeys }}
data:
  {{- range $user, $keys := . }}
  {{ quote $user }}: {{ printf "%s\n" (join "\n" $keys) | toJson }}
  {{- end }}
{{- end }}
{{- $service := $v.service }}
{{- $which := list "common" }}
{{- if gt (int $v.replicas) 1 }}{{ $which = concat $which (until (int $v.replicas) | toStrings) }}{{ end }}
{{- range $one := $service.enabled | ternary $which list }}
{{- $own := merge dict (get $service.metadata $one | default dict | deepCopy) ($service.metadata.global | default dict | deepCopy) }}
{{- $suffix := eq $one "common" | ternary "" (printf "-%s" $one) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "slurm.metadata" (list $ (printf "%s-login%s" $name $suffix) $own) | nindent 2 }}
spec:
  type: {{ $service.type }}
  {{- if ne $service.type "ClusterIP" }}
  externalTrafficPolicy: {{ $service.externalTrafficPolicy }}
  {{- end }}
  {{- if and $service.loadBalancerClass (eq $service.type "LoadBalancer") }}
  loadBalancerClass: {{ quote $service.loadBalancerClass }}
  {{- end }}
  selector:
    {{- include "slurm.selector" (list $ "login") | nindent 4 }}
    {{- if $suffix }}
    statefulset.kubernetes.io/pod-name: {{ printf "%s-login%s" $name $suffix | quote }}
    {{- end }}
  ports: {{ prepend $service.additionalPorts (dict "name" "ssh" "port" $service.port "targetPort" 22) | toJson }}
{{- end }}
{{- end }}
