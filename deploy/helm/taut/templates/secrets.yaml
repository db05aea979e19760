{{- if .Values.tls.cert }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "taut.tlsSecret" . }}
  labels: {{- include "taut.labels" (list . "server") | nindent 4 }}
type: kubernetes.io/tls
data:
  tls.crt: {{ b64enc .Values.tls.cert }}
  tls.key: {{ b64enc .Values.tls.key }}
  {{- with .Values.tls.ca }}
  ca.crt: {{ b64enc . }}
  {{- end }}
{{- end }}
{{- if .Values.tokens.file }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "taut.tokenSecret" . }}
  labels: {{- include "taut.labels" (list . "server") | nindent 4 }}
data:
  tokens: {{ b64enc .Values.tokens.file }}
  {{- with .Values.tokens.adminToken }}
  admin-token: {{ b64enc . }}
  {{- end }}
{{- end }}
