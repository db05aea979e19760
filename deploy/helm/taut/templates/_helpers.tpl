{{/* Short enough for a StatefulSet's own suffixes after "-proxy". */}}
{{- define "taut.name" -}}
{{- $name := contains "taut" .Release.Name | ternary .Release.Name (print .Release.Name "-taut") -}}
{{- $name | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{/* Takes the chart's context and a component: server or proxy. */}}
{{- define "taut.selector" -}}
app.kubernetes.io/name: taut
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "taut.labels" -}}
{{ include "taut.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* These two are empty if there is no such secret. */}}
{{- define "taut.tlsSecret" -}}
{{- if .Values.tls.cert }}{{ include "taut.name" . }}-tls{{ else }}{{ .Values.tls.secretName }}{{ end }}
{{- end }}

{{- define "taut.tokenSecret" -}}
{{- if .Values.tokens.file }}{{ include "taut.name" . }}-tokens{{ else }}{{ .Values.tokens.secretName }}{{ end }}
{{- end }}

{{- define "taut.pod" -}}
automountServiceAccountToken: false
{{- /* A service named taut would otherwise add variables that look like tautd's own. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "taut.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
{{- end }}

{{/* Secrets are mounted as whole directories, so that a change reaches the running pod. */}}
{{- define "taut.mounts" -}}
- name: tmp
  mountPath: /tmp
{{- if include "taut.tlsSecret" . }}
- name: tls
  mountPath: /etc/taut/tls
  readOnly: true
{{- end }}
{{- if include "taut.tokenSecret" . }}
- name: tokens
  mountPath: /etc/taut/tokens
  readOnly: true
{{- end }}
{{- end }}

{{/* Takes the chart's context and the one key of the token secret that the pod may read. */}}
{{- define "taut.volumes" -}}
- name: tmp
  emptyDir: {}
{{- with include "taut.tlsSecret" (first .) }}
- name: tls
  secret:
    secretName: {{ . | quote }}
    defaultMode: 0440
{{- end }}
{{- with include "taut.tokenSecret" (first .) }}
- name: tokens
  secret:
    secretName: {{ . | quote }}
    defaultMode: 0440
    items:
      - key: {{ last $ }}
        path: {{ last $ }}
{{- end }}
{{- end }}

{{/* Takes the chart's context, a name and a size. */}}
{{- define "taut.claim" -}}
- metadata:
    name: {{ index . 1 }}
  spec:
    accessModes: [ReadWriteOnce]
    {{- with (first .).Values.persistence.storageClass }}
    storageClassName: {{ . | quote }}
    {{- end }}
    resources:
      requests:
        storage: {{ last . | quote }}
{{- end }}

{{/* Takes a dictionary, and leaves out what is empty. Helm reads every number as a float. */}}
{{- define "taut.env" -}}
{{- range $name, $value := . }}
{{- if and (kindIs "float64" $value) (eq $value (floor $value)) }}{{ $value = int64 $value }}{{ end }}
{{- if ne (toString $value) "" }}
- name: {{ $name }}
  value: {{ $value | quote }}
{{- end }}
{{- end }}
{{- end }}
