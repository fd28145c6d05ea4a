{{/* [security context, capabilities]: adds them to it, except those that it drops. */}}
{{- define "slurm.addCapabilities" -}}
{{- $context := index . 0 }}{{ $own := $context.capabilities | default dict }}{{ $dropped := $own.drop | default list }}
{{- $added := $own.add | default list }}
{{- range index . 1 }}{{ if not (or (has . $dropped) (has "ALL" $dropped)) }}{{ $added = append $added . }}{{ end }}{{ end }}
{{- with $added }}{{ $_ := set $context "capabilities" (set $own "add" (uniq .)) }}{{ end }}
{{- end }}

{{/* Whether a group has a limit on an RDMA resource. */}}
{{- define "slurm.hasRdma" -}}
{{- if regexMatch "(?i)rdma|infiniband|hostdev|mlnx|/efa\\b" (keys (.resources.limits | default dict) | join " ") }}true{{ end }}
{{- end }}

{{/* What the settings need a privileged pod for, or nothing. */}}
{{- define "slurm.needsPrivilege" -}}
{{- if include "slurm.usesCgroups" . }}cgroup plugins
{{- else if or (.Values.compute.oci | default dict).enabled (.Values.compute.pyxis | default dict).enabled }}containers in jobs
{{- end }}
{{- end }}

{{/*
[root, name, group]: a compute container's security context. sshd's two are always there, so that
compute.ssh.enabled replaces no pod. CRI-O grants neither by default.
*/}}
{{- define "slurm.computeSecurity" -}}
{{- $root := index . 0 }}{{ $group := index . 2 }}{{ $context := $group.securityContext | default dict }}
{{- $conf := print (include "slurm.conf" $root) ($root.Values.slurmConfig.extraConfig | default "") }}
{{- $needed := list "SYS_CHROOT" "AUDIT_WRITE" }}
{{- range $capability, $setting := dict "SYS_NICE" "TaskPlugin\\s*=[^#\\n]*affinity" "SYS_ADMIN" "(JobContainer|Namespace)Type\\s*=[^#\\n]*(tmpfs|linux)" }}
{{- if regexMatch (print "(?im)^\\s*" $setting) $conf }}{{ $needed = append $needed $capability }}{{ end }}
{{- end }}
{{- /* RDMA pins memory, so slurmd has to lift the limit on that. */}}
{{- if include "slurm.hasRdma" $group }}{{ $needed = concat $needed (list "IPC_LOCK" "SYS_RESOURCE") }}{{ end }}
{{- include "slurm.addCapabilities" (list $context $needed) }}
{{- if and (include "slurm.needsPrivilege" $root) (not (hasKey $context "privileged")) }}{{ $_ := set $context "privileged" true }}{{ end }}
{{- if and (include "slurm.usesCgroups" $root) (not $context.privileged) }}
{{- fail (printf "cgroup plugins need securityContext.privileged: true, which the group %s turns off" (index . 1)) }}
{{- end }}
{{- toJson $context }}
{{- end }}
