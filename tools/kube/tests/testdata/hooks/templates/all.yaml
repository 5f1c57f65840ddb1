{{- $version := int .Values.version }}
{{- $both := "pre-install,pre-upgrade" }}
{{- $after := "post-install,post-upgrade" }}
{{- /* Each row has a kind, a name, the events, the weight and the delete policy. */}}
{{- $rows := list
  (list "ConfigMap" "settings" "" "" "")
  (list "Secret" "first-login" "pre-install" "-10" "")
  (list "ServiceAccount" "migrate" $both "" "")
  (list "Job" "migrate" $both "" "before-hook-creation")
  (list "ConfigMap" "z-script" $both "-5" "hook-succeeded")
  (list "Job" "a-check" $both "10" "before-hook-creation,hook-succeeded")
  (list "ConfigMap" "b-note" $both "2" "hook-failed")
  (list "Job" "backup" "pre-upgrade" "-1" "hook-succeeded,hook-failed")
  (list "Job" "seed" "post-install" "1" "")
  (list "Pod" "notify" $after "2" "")
  (list "Job" (printf "report-%d" $version) "post-upgrade" "" "")
  (list "ConfigMap" "twice" "pre-upgrade, Post-Upgrade" "3" "")
  (list "Job" "drain" "pre-delete" "" "hook-succeeded")
  (list "ConfigMap" "farewell" "post-delete" "" "")
  (list "Job" "undo" "pre-rollback" "" "")
  (list "Job" "undone" "post-rollback" "" "")
  (list "Pod" "test" "test" "" "")
}}
{{- if eq $version 1 }}
{{- $rows = append $rows (list "ConfigMap" "old-hook" $both "" "") }}
{{- else }}
{{- $rows = append $rows (list "ConfigMap" "late-install" "pre-install" "" "") }}
{{- end }}
{{- if eq $version 2 }}
{{- $rows = append $rows (list "ConfigMap" "dropped" "" "" "") }}
{{- end }}
{{- range $rows }}
{{- $kind := index . 0 }}
---
apiVersion: {{ ternary "batch/v1" "v1" (eq $kind "Job") }}
kind: {{ $kind }}
metadata:
  name: {{ index . 1 }}
  labels: {version: v{{ $version }}}
  annotations:
    example.com/chart: hooks
    {{- with index . 2 }}
    helm.sh/hook: {{ quote . }}
    {{- end }}
    {{- with index . 3 }}
    helm.sh/hook-weight: {{ quote . }}
    {{- end }}
    {{- with index . 4 }}
    helm.sh/hook-delete-policy: {{ quote . }}
    {{- end }}
{{- $pod := printf "{restartPolicy: Never, containers: [{name: a, image: 'succeeds:%d'}]}" $version }}
{{- if eq $kind "Job" }}
spec: {template: {spec: {{ $pod }}}}
{{- else if eq $kind "Pod" }}
spec: {{ $pod }}
{{- end }}
{{- end }}
