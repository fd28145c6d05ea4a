{{/* [root, values]: where a pod may run, for the StatefulSets and the jobs. */}}
{{- define "slurm.placement" -}}
{{- $root := index . 0 }}{{ $v := index . 1 }}{{ $selector := $v.nodeSelector | default dict }}
{{- $spec := pick $v "tolerations" "priorityClassName" "runtimeClassName" "topologySpreadConstraints" "hostAliases" "dnsPolicy" "serviceAccountName" }}
{{- $_ := set $spec "affinity" ($v.affinity | default $selector.affinity | default $root.Values.global.nodeSelector.affinity) }}
{{- $_ := set $spec "nodeSelector" (omit $selector "affinity") }}
{{- if $v.hostNetwork }}{{ $_ := set $spec "dnsPolicy" ($v.dnsPolicy | default "ClusterFirstWithHostNet") }}{{ end }}
{{- $_ := set $spec "imagePullSecrets" $root.Values.imagePullSecrets -}}
enableServiceLinks: false
{{- include "slurm.fields" $spec }}
{{- end }}

{{/* The security context of a container that needs nothing, as this uid. */}}
{{- define "slurm.lockedDown" -}}
{{- dict "runAsUser" . "runAsGroup" . "runAsNonRoot" true "readOnlyRootFilesystem" true "allowPrivilegeEscalation" false
  "capabilities" (dict "drop" (list "ALL")) "seccompProfile" (dict "type" "RuntimeDefault") | toJson }}
{{- end }}

{{/* [values, key, command] */}}
{{- define "slurm.probe" -}}
{{- with get (index . 0) (index . 1) }}
{{- $probe := deepCopy . }}
{{- if not (or .exec .httpGet .tcpSocket .grpc) }}{{ $_ := set $probe "exec" (dict "command" (list "slurm-init" (index $ 2))) }}{{ end }}
{{ index $ 1 }}: {{ toJson $probe }}
{{- end }}
{{- end }}

{{/*
A part of the cluster. It is a StatefulSet, so that its pods' names are known beforehand, unless it
has one pod on each host. A setting that lives in a ConfigMap must not show here, or a change to it
would roll the pods.

  root, name, values    the part's name, and its own section of the values
  container, target     the container's name, and its image
  args, env, ports      the container's
  uid                   if it runs locked down; else it is root, with the runtime's usual capabilities
  mounts                [{path, and one of a volume's sources}]
  claim                 {path, size, class}, or {path, existing}
  initContainers
*/}}
{{- define "slurm.statefulSet" -}}
{{- $root := .root }}{{ $v := .values }}{{ $global := $root.Values.global }}
{{- $mounts := .mounts | default list }}
{{- $security := dict }}
{{- if .uid }}
{{- $security = include "slurm.lockedDown" .uid | fromJson }}
{{- $mounts = concat $mounts (list (dict "path" "/run" "emptyDir" (dict "medium" "Memory")) (dict "path" "/tmp" "emptyDir" dict)) }}
{{- if not .claim }}{{ $mounts = append $mounts (dict "path" "/var/lib/slurm" "emptyDir" dict) }}{{ end }}
{{- end }}
{{- range $key, $value := $v.securityContext }}{{ $_ := set $security $key $value }}{{ end }}
{{- $volumes := $v.volumes | default list }}{{ $volumeMounts := $v.volumeMounts | default list }}
{{- if .shared }}{{ $volumes = concat $global.volumes $volumes }}{{ $volumeMounts = concat $global.volumeMounts $volumeMounts }}{{ end }}
{{- $taken := list }}{{ range $volumeMounts }}{{ $taken = append $taken .mountPath }}{{ end }}
{{- range $mounts }}{{ if not (has .path $taken) }}
{{- $name := printf "slurm-%s" (regexReplaceAll "[^a-z0-9]+" (.path | trimPrefix "/" | lower) "-") }}
{{- if gt (len $name) 40 }}{{ $name = printf "%s-%s" (trunc 40 $name) (sha256sum .path | trunc 8) }}{{ end }}
{{- $volumes = append $volumes (set (omit . "path") "name" $name) }}
{{- $volumeMounts = append $volumeMounts (merge (dict "name" $name "mountPath" .path) (hasPrefix "/config/" .path | ternary (dict "readOnly" true) dict)) }}
{{- end }}{{ end }}
{{- with .claim }}
{{- $volumeMounts = append $volumeMounts (dict "name" "state" "mountPath" .path) }}
{{- with .existing }}{{ $volumes = append $volumes (dict "name" "state" "persistentVolumeClaim" (dict "claimName" .)) }}{{ end }}
{{- end }}
{{- $env := .env | default list }}
{{- if ne $root.Values.logFormat "text" }}{{ $env = append $env (dict "name" "SLURM_INIT_LOG_FORMAT" "value" $root.Values.logFormat) }}{{ end }}
{{- $dns := deepCopy ($v.dnsConfig | default dict) }}
{{- $searches := list (printf "%s.%s.svc.%s" $root.Release.Name $root.Release.Namespace $global.clusterDomain) }}
{{- range $global.dnsConfig.additionalSearches }}{{ $searches = append $searches (contains "." . | ternary . (printf "%s.svc.%s" . $global.clusterDomain)) }}{{ end }}
{{- $_ := set $dns "searches" (concat $searches ($dns.searches | default list)) }}
{{- $podSecurity := deepCopy ($v.podSecurityContext | default dict) }}
{{- if and .uid .claim }}{{ $_ := merge $podSecurity (dict "fsGroup" (int $security.runAsGroup) "fsGroupChangePolicy" "OnRootMismatch") }}{{ end }}
---
apiVersion: apps/v1
kind: {{ $v.onePerHost | default false | ternary "DaemonSet" "StatefulSet" }}
metadata: {{- include "slurm.metadata" (list $root (printf "%s-%s" $root.Release.Name .name) $v) | nindent 2 }}
spec:
  {{- if not $v.onePerHost }}
  serviceName: {{ $root.Release.Name | quote }}
  replicas: {{ hasKey $v "replicas" | ternary $v.replicas 1 | int }}
  podManagementPolicy: Parallel
  {{- end }}
  {{- /* Most API servers drop a StatefulSet's maxUnavailable. A default that is left out would stand in the way of a later OnDelete. */}}
  {{- $rolling := $v.onePerHost | default false | ternary (pick $v "maxUnavailable") (dict "partition" 0) }}
  updateStrategy: {{ $v.updateStrategy | default (dict "type" "RollingUpdate" "rollingUpdate" $rolling) | toJson }}
  selector:
    matchLabels: {{- include "slurm.selector" (list $root .name) | nindent 6 }}
  template:
    metadata:
      {{- include "slurm.podMetadata" (list $root $v (include "slurm.selector" (list $root .name) | fromYaml)
        (dict "kubectl.kubernetes.io/default-container" .container)) | indent 6 }}
    spec:
      automountServiceAccountToken: {{ $v.automountServiceAccountToken | default false }}
      terminationGracePeriodSeconds: {{ int $v.terminationGracePeriodSeconds }}
      {{- include "slurm.placement" (list $root $v) | nindent 6 }}
      {{- include "slurm.fields" (dict "dnsConfig" $dns "securityContext" $podSecurity "hostNetwork" $v.hostNetwork "hostIPC" $v.hostIPC
        "initContainers" (concat (.initContainers | default list) ($v.initContainers | default list))) | indent 6 }}
      containers:
        - name: {{ .container }}
          {{- include "slurm.image" (list $root .target $v.image) | nindent 10 }}
          {{- include "slurm.fields" (dict "args" .args "env" (concat $env ($v.env | default list)) "envFrom" $v.envFrom
            "ports" (concat (.ports | default list) ($v.ports | default list)) "securityContext" $security
            "resources" (include "slurm.resources" $v.resources | fromJson)) | indent 10 }}
          {{- include "slurm.probe" (list $v "readinessProbe" "ready") | indent 10 }}
          {{- include "slurm.probe" (list $v "livenessProbe" "live") | indent 10 }}
          {{- include "slurm.probe" (list $v "startupProbe" "live") | indent 10 }}
          volumeMounts: {{- toYaml $volumeMounts | nindent 12 }}
        {{- with $v.containers }}{{ toYaml . | nindent 8 }}{{ end }}
      volumes: {{- toYaml $volumes | nindent 8 }}
  {{- with .claim }}{{ if not .existing }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: state}
      {{- /* A server-side apply compares this list as a whole, with the API server's defaults. */}}
      status: {phase: Pending}
      spec:
        volumeMode: Filesystem
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .size | quote }}}}
        {{- if kindIs "string" .class }}
        storageClassName: {{ .class | quote }}
        {{- end }}
  {{- end }}{{ end }}
{{- end }}

{{/* What every container with the cluster's key and the user database mounts, under "mounts". A Secret's files
are 0644 unless told, and the pod's users could then read them. */}}
{{- define "slurm.commonMounts" -}}
{{- $root := index . 0 }}{{ $mode := index . 1 | ternary 0444 0400 }}{{ $name := $root.Release.Name }}
{{- $secrets := include "slurm.secrets" $root | fromJson }}
{{- $mounts := list (dict "path" "/config/init" "configMap" (dict "name" (printf "%s-init" $name)))
  (dict "path" "/config/users" "configMap" (dict "name" (printf "%s-users" $name)))
  (dict "path" "/config/init.d/directory" "secret" (dict "secretName" (printf "%s-directory" $name) "defaultMode" $mode))
  (dict "path" ($secrets.auth | empty | ternary "/config/munge" "/config/slurm.d/key")
    "secret" (dict "secretName" ($secrets.auth | default $secrets.munge) "defaultMode" $mode)) }}
{{- range (include "slurm.directories" $root | fromJson).secrets }}
{{- $mounts = append $mounts (dict "path" (printf "/config/sssd/%s" .) "secret" (dict "secretName" . "defaultMode" $mode)) }}
{{- end }}
{{- dict "mounts" $mounts | toJson }}
{{- end }}

{{/*
[root, part, index, port, more ports...]: a Service with the name of one pod. In that pod the name is its own
address, and elsewhere one that outlasts the pod, so no cache or hairpin route is involved.
*/}}
{{- define "slurm.podService" -}}
{{- $root := index . 0 }}{{ $pod := printf "%s-%s-%d" $root.Release.Name (index . 1) (index . 2) }}
---
apiVersion: v1
kind: Service
metadata: {{- include "slurm.metadata" (list $root $pod dict) | nindent 2 }}
spec:
  publishNotReadyAddresses: true
  selector:
    {{- include "slurm.selector" (list $root (index . 1)) | nindent 4 }}
    statefulset.kubernetes.io/pod-name: {{ quote $pod }}
  ports: {{ concat (list (dict "name" (index . 1) "port" (index . 3))) (slice . 4) | toJson }}
{{- end }}
