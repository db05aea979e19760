{{- $name := include "taut.name" . }}
# Gives each server a name of its own.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-servers
  labels: {{- include "taut.labels" (list . "server") | nindent 4 }}
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  # A draining server is not ready, but still has worlds.
  publishNotReadyAddresses: true
  selector: {{- include "taut.selector" (list . "server") | nindent 4 }}
  ports:
    - name: grpc
      port: 8288
      targetPort: grpc
    - name: metrics
      port: 9288
      targetPort: metrics
---
# For clients. It never spreads calls over servers, since only one of them has a given world.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "taut.labels" (list . (ternary "proxy" "server" .Values.proxy.enabled)) | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  ipFamilyPolicy: PreferDualStack
  {{- if not .Values.proxy.enabled }}
  # While the server drains it is not ready, but no other has its worlds.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    statefulset.kubernetes.io/pod-name: {{ $name }}{{ if .Values.proxy.enabled }}-proxy{{ end }}-0
  ports:
    - name: grpc
      port: {{ .Values.service.port }}
      targetPort: grpc
