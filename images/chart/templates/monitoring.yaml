{{- include "slurm.values" . }}
{{- $metrics := .Values.metrics }}
{{- if and $metrics.enabled $metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "slurm.metadata" (list . .Release.Name $metrics.serviceMonitor) | nindent 2 }}
spec:
  selector: {matchLabels: {slurm-init/pods: {{ .Release.Name | quote }}}}
  endpoints:
    - port: metrics
      # Our metrics have a label `service` of their own.
      honorLabels: true
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], regex: database, action: drop}
{{- end }}
{{- if and $metrics.enabled $metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "slurm.metadata" (list . .Release.Name $metrics.prometheusRule) | nindent 2 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
