{{- include "slurm.values" . }}
{{- if include "slurm.runsSlurmdbd" . }}
{{- $name := .Release.Name }}{{ $v := .Values.accounting }}{{ $mysql := .Values.mysql }}
{{- $secrets := include "slurm.secrets" . | fromJson }}
{{- $locked := not (include "slurm.directories" . | fromJson).enabled }}
{{- if and $mysql.external.enabled (not (and $mysql.external.host $mysql.auth.existingSecret)) }}
{{- fail "mysql.external needs a host, and mysql.auth.existingSecret with the password" }}
{{- end }}
{{- $password := dict "path" "/secret/mysql" "secret" (dict "secretName" $secrets.mysql) }}
{{- $mounts := concat (include "slurm.commonMounts" (list . $locked) | fromJson).mounts (list $password
  (dict "path" "/config/slurm" "configMap" (dict "name" (printf "%s-slurm" $name)))
  (dict "path" "/config/slurmdbd" "configMap" (dict "name" (printf "%s-slurmdbd" $name)))
  (dict "path" "/config/slurmdbd.d/password" "emptyDir" (dict "medium" "Memory"))
  (dict "path" "/config/jwt" "secret" (dict "secretName" $secrets.jwt))) }}
{{- /* The Secret has the bare password, as the database wants it. slurmdbd wants a line of config. */}}
{{- $convert := merge (include "slurm.image" (list . "controller" $v.image) | fromYaml) (dict "name" "password"
  "command" (list "sed" "-n" "1{s/\\r$//; s/[\\\\#]/\\\\&/g; s/.*/StoragePass=\"&\"/; w /out/password.conf\n}" "/secret/mysql/mysql-password")
  "securityContext" (include "slurm.lockedDown" 401 | fromJson) "resources" (include "slurm.resources" $v.resources | fromJson)
  "volumeMounts" (list (dict "name" "slurm-secret-mysql" "mountPath" "/secret/mysql")
    (dict "name" "slurm-config-slurmdbd-d-password" "mountPath" "/out"))) }}
{{- include "slurm.statefulSet" (dict "root" . "name" "accounting" "values" $v "shared" true
  "container" "slurmdbd" "target" "controller" "args" (list "run" "accounting") "uid" ($locked | ternary 401 0)
  "ports" (list (dict "name" "slurmdbd" "containerPort" 6819)) "mounts" $mounts "initContainers" (list $convert)) }}
{{- include "slurm.podService" (list . "accounting" 0 6819) }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "slurm.metadata" (list . (printf "%s-slurmdbd" $name) dict) | nindent 2 }}
data:
  slurmdbd.conf: |
    DbdHost={{ $name }}-accounting-0
    {{- if include "slurm.usesSlurmKey" . }}
    AuthType=auth/slurm
    {{- end }}
    StorageType=accounting_storage/mysql
    StorageHost={{ $mysql.external.enabled | ternary $mysql.external.host (printf "%s-database-0" $name) }}
    StoragePort={{ $mysql.external.enabled | ternary $mysql.external.port 3306 | int }}
    StorageUser={{ $mysql.auth.username }}
    StorageLoc={{ $mysql.auth.database }}
    Include password.conf
    AuthAltTypes=auth/jwt
    AuthAltParameters=jwt_key=/config/jwt/jwt_hs256.key
{{- if not $mysql.external.enabled }}
{{- $primary := merge (deepCopy $mysql.primary) (dict "readinessProbe" (dict "periodSeconds" 5 "timeoutSeconds" 6
  "exec" (dict "command" (list "mariadb-admin" "--no-defaults" "--user=mysql" "--socket=/tmp/mariadb.sock" "ping")))) }}
{{- include "slurm.statefulSet" (dict "root" . "name" "database" "values" $primary
  "container" "mariadb" "target" "database" "args" $primary.args "uid" 403 "mounts" (list $password)
  "env" (list (dict "name" "MARIADB_USER" "value" $mysql.auth.username) (dict "name" "MARIADB_DATABASE" "value" $mysql.auth.database)
    (dict "name" "MARIADB_PASSWORD_FILE" "value" "/secret/mysql/mysql-password"))
  "ports" (list (dict "name" "mysql" "containerPort" 3306))
  "claim" (dict "path" "/var/lib/mysql" "size" $primary.persistence.size "class" $primary.persistence.storageClass)) }}
{{- include "slurm.podService" (list . "database" 0 3306) }}
{{- end }}
{{- end }}
