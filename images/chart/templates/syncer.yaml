{{- include "slurm.values" . }}
{{- if .Values.syncer.enabled }}
{{- $v := .Values.syncer }}{{ $name := printf "%s-syncer" .Release.Name }}
{{- $metadata := include "slurm.metadata" (list . $name $v) }}
{{- $controllers := list }}
{{- range include "slurm.controllers" . | splitList "," }}{{ $controllers = append $controllers (printf "%s:%d" . (int $v.port)) }}{{ end }}
{{- $groups := dict }}
{{- range $group, $own := include "slurm.groups" . | fromJson }}{{ $_ := set $groups $group (pick $own "maxUnavailable" "dynamicFeatures") }}{{ end }}
{{- $options := dict "cluster" .Release.Name "controllers" $controllers "groups" $groups "logLevel" $v.logLevel
  "watchHosts" $v.nodePermissions.enabled "topologyLabels" (.Values.compute.generateTopology | ternary .Values.compute.topologyLabels list) }}
{{- $account := list (dict "kind" "ServiceAccount" "name" $name "namespace" .Release.Namespace) }}
{{- $busy := dict "slurm-init/cluster" .Release.Name "slurm-init/busy" "true" }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- $metadata | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [apps], resources: [statefulsets, daemonsets], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects: {{ toJson $account }}
---
# A number that no cluster reaches. With maxUnavailable: 0, a scale-down would allow evictions.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "slurm.metadata" (list . (printf "%s-busy" .Release.Name) dict) | nindent 2 }}
spec:
  minAvailable: 999999
  selector: {matchLabels: {{ toJson $busy }}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- $metadata | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {slurm-init/syncer: {{ quote .Release.Name }}}}
  template:
    metadata:
      {{- include "slurm.podMetadata" (list . $v (dict "slurm-init/syncer" .Release.Name "app.kubernetes.io/component" "syncer") dict) | indent 6 }}
    spec:
      serviceAccountName: {{ quote $name }}
      {{- include "slurm.placement" (list . $v) | nindent 6 }}
      containers:
        - name: syncer
          {{- include "slurm.image" (list . "kube" $v.image) | nindent 10 }}
          command: [slurm-init-syncer, run]
          env:
            - {name: SLURM_INIT_SYNCER, value: {{ toJson $options | toJson }}}
            - {name: SLURM_INIT_LOG_FORMAT, value: {{ .Values.logFormat }}}
          resources: {{ include "slurm.resources" $v.resources }}
          securityContext: {{ include "slurm.lockedDown" 404 }}
          volumeMounts: [{name: key, mountPath: /config/syncer, readOnly: true}]
      volumes: [{name: key, secret: {secretName: {{ (include "slurm.secrets" . | fromJson).syncer | quote }}}}]
{{- if $v.nodePermissions.enabled }}
{{- $wide := printf "%s.%s.slurm-init" .Release.Name .Release.Namespace }}
{{- $metadata = omit (include "slurm.metadata" (list . $wide $v) | fromYaml) "namespace" | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{ $metadata }}
rules: [{apiGroups: [""], resources: [nodes], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{ $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $wide }}}
subjects: {{ toJson $account }}
{{- if include "slurm.guardsScaleDown" . }}
---
# On a scale-down, Kubernetes deletes the pods and asks no disruption budget. It tries again after a refusal.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{ $metadata }}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [DELETE], scope: Namespaced}]
    matchPolicy: Equivalent
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: {{ quote .Release.Namespace }}}}
    objectSelector: {matchLabels: {{ toJson $busy }}}
  validations:
    - message: the pod has Slurm jobs, and is deleted when they have ended
      expression: >-
        has(oldObject.metadata.deletionTimestamp) || oldObject.status.phase in ['Failed', 'Succeeded'] ||
        !(request.userInfo.username in ['system:kube-controller-manager',
        'system:serviceaccount:kube-system:statefulset-controller',
        'system:serviceaccount:kube-system:daemon-set-controller',
        'system:serviceaccount:kube-system:generic-garbage-collector'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{ $metadata }}
spec: {policyName: {{ quote $wide }}, validationActions: [Deny]}
{{- end }}
{{- end }}
{{- end }}
