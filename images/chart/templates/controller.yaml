{{- include "slurm.values" . }}
{{- $name := .Release.Name }}{{ $v := deepCopy .Values.controller }}
{{- $replicas := $v.replicas | default 1 | int }}
{{- if gt $replicas 1 }}
{{- if not $v.stateVolume.existingClaim }}
{{- fail "controller.replicas: 2 needs controller.stateVolume.existingClaim, a ReadWriteMany claim that both pods share" }}
{{- end }}
{{- /* A standby on the primary's host would be lost with it. */}}
{{- $_ := set $v "topologySpreadConstraints" ($v.topologySpreadConstraints | default (list (dict "maxSkew" 1
  "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "DoNotSchedule"
  "labelSelector" (dict "matchLabels" (include "slurm.selector" (list . "controller") | fromYaml))))) }}
{{- end }}
{{- /* sssd needs root. */}}
{{- $locked := not (include "slurm.directories" . | fromJson).enabled }}
{{- $mounts := concat (include "slurm.commonMounts" (list . $locked) | fromJson).mounts (list
  (dict "path" "/config/slurm" "configMap" (dict "name" (printf "%s-slurm" $name)))
  (dict "path" "/config/maintenance" "configMap" (dict "name" (printf "%s-maintenance" $name)))
  (dict "path" "/config/extra" "configMap" (dict "name" (printf "%s-extra" $name) "optional" true))
  (dict "path" "/config/jwt" "secret" (dict "secretName" (include "slurm.secrets" . | fromJson).jwt "defaultMode" 0440))) }}
{{- range $index, $map := $v.etcConfigMap }}
{{- $mounts = append $mounts (dict "path" (printf "/config/slurm.d/etc%s" (eq $index 0 | ternary "" (toString $index))) "configMap" (dict "name" $map)) }}
{{- end }}
{{- $ports := list (dict "name" "link" "port" ((.Values.link | default dict).port | default 6816 | int)) }}
{{- /* An upgrade with --no-hooks makes no Secret, and the controller must start all the same. */}}
{{- with (include "slurm.secrets" . | fromJson).syncer }}
{{- $mounts = append $mounts (dict "path" "/config/syncer" "secret" (dict "secretName" . "defaultMode" 0440 "optional" true)) }}
{{- $ports = append $ports (dict "name" "syncer" "port" (int $.Values.syncer.port)) }}
{{- end }}
{{- include "slurm.statefulSet" (dict "root" . "name" "controller" "values" $v "shared" true
  "container" "slurmctld" "target" "controller" "args" (list "run" "controller") "uid" ($locked | ternary 401 0)
  "ports" (list (dict "name" "slurmctld" "containerPort" 6817)) "mounts" $mounts
  "claim" (dict "path" "/var/lib/slurm" "size" $v.stateVolume.size "class" $v.stateVolume.storageClassName
    "existing" $v.stateVolume.existingClaim)) }}
{{- range until $replicas }}
{{- include "slurm.podService" (concat (list $ "controller" . 6817) $ports) }}
{{- end }}
