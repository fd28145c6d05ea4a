{{/*
A hook, with an account that has these rules and lasts only as long as it does.
  root, name, values, events, rules, command, env
*/}}
{{- define "slurm.job" -}}
{{- $root := .root }}{{ $v := .values }}{{ $name := printf "%s-%s" $root.Release.Name .name }}
{{- $hook := dict "helm.sh/hook" .events "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $metadata := include "slurm.metadata" (list $root $name (dict "annotations" $hook)) }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects: [{kind: ServiceAccount, name: {{ quote $name }}, namespace: {{ quote $root.Release.Namespace }}}]
---
apiVersion: batch/v1
kind: Job
{{- $_ := set $hook "helm.sh/hook-weight" "0" }}
{{- $_ := set $hook "helm.sh/hook-output-log-policy" "hook-failed" }}
metadata: {{- include "slurm.metadata" (list $root $name (dict "labels" $v.labels "annotations" (merge $hook ($v.annotations | default dict)))) | nindent 2 }}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels: {{ merge dict ($v.labels | default dict) $root.Values.global.labels | toJson }}
      annotations: {{ merge dict ($v.annotations | default dict) $root.Values.global.annotations | toJson }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ quote $name }}
      {{- include "slurm.placement" (list $root $v) | nindent 6 }}
      containers:
        - name: {{ .name }}
          {{- include "slurm.image" (list $root "kube" $v.image) | nindent 10 }}
          command: {{ toJson .command }}
          env: {{ .env | default list | toJson }}
          resources: {{ toJson ($v.resources | default dict) }}
          securityContext: {{ include "slurm.lockedDown" 404 }}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {medium: Memory}}]
{{- end }}
