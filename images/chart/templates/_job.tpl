{{/*
A hook, with an account that has these rules and lasts only as long as it does.
  root, name, values, events, rules, command, env
  isVerdict    its log is shown and kept, also when it succeeds
*/}}
{{- define "slurm.job" -}}
{{- $root := .root }}{{ $v := .values }}{{ $name := printf "%s-%s" $root.Release.Name .name }}
{{- /* Argo CD would run a post-upgrade hook only once every pod is healthy, and a GPU pod may be pending for days. */}}
{{- $hook := dict "helm.sh/hook" .events "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed"
  "argocd.argoproj.io/hook" (hasPrefix "pre-" .events | ternary "PreSync" "Sync") }}
{{- /* Older Helm deletes only the hook that has failed. So a Job that fails deletes its own account. */}}
{{- $tidy := "\"$@\" || { kubectl delete --wait=false \"serviceaccount/$0\" \"rolebinding/$0\" >/dev/null 2>&1; exit 1; }" }}
{{- $rules := concat .rules (list
  (dict "apiGroups" (list "") "resources" (list "serviceaccounts") "verbs" (list "delete") "resourceNames" (list $name))
  (dict "apiGroups" (list "rbac.authorization.k8s.io") "resources" (list "rolebindings") "verbs" (list "delete") "resourceNames" (list $name))) }}
{{- $metadata := include "slurm.metadata" (list $root $name (dict "annotations" $hook)) }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- $metadata | nindent 2 }}
rules: {{- toYaml $rules | nindent 2 }}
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
{{- $_ := set $hook "helm.sh/hook-delete-policy" (empty .isVerdict | ternary "before-hook-creation,hook-succeeded" "before-hook-creation") }}
{{- $_ := set $hook "helm.sh/hook-output-log-policy" (empty .isVerdict | ternary "hook-failed" "hook-succeeded,hook-failed") }}
metadata: {{- include "slurm.metadata" (list $root $name (dict "labels" $v.labels "annotations" (merge $hook ($v.annotations | default dict)))) | nindent 2 }}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      {{- include "slurm.podMetadata" (list $root $v dict dict) | indent 6 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ quote $name }}
      {{- include "slurm.placement" (list $root $v) | nindent 6 }}
      containers:
        - name: {{ .name }}
          {{- include "slurm.image" (list $root "kube" $v.image) | nindent 10 }}
          {{- include "slurm.fields" (dict "command" (concat (list "sh" "-c" $tidy $name) .command) "env" .env
            "resources" (include "slurm.resources" $v.resources | fromJson)) | indent 10 }}
          securityContext: {{ include "slurm.lockedDown" 404 }}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {medium: Memory}}]
{{- end }}
