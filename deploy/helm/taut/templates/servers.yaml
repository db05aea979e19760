{{- $name := include "taut.name" . }}
{{- $tls := not (empty (include "taut.tlsSecret" .)) }}
{{- $tokens := not (empty (include "taut.tokenSecret" .)) }}
{{- $scheme := and $tls (not .Values.metrics.insecure) | ternary "HTTPS" "HTTP" }}
{{- $env := dict
      "TAUT_INSECURE" .Values.insecure
      "TAUT_DATA_DIR" (ternary "/var/lib/taut/worlds" "" .Values.persistence.enabled)
      "TAUT_DRAIN_SECONDS" .Values.drainSeconds
      "TAUT_METRICS_LISTEN" "[::]:9288"
      "TAUT_METRICS_INSECURE" .Values.metrics.insecure
      "TAUT_TLS_CERT" (ternary "/etc/taut/tls/tls.crt" "" $tls)
      "TAUT_TLS_KEY" (ternary "/etc/taut/tls/tls.key" "" $tls)
      "TAUT_TLS_CLIENT_CA" (ternary "/etc/taut/tls/ca.crt" "" .Values.tls.mutual)
      "TAUT_TOKEN_FILE" (ternary "/etc/taut/tokens/tokens" "" $tokens) }}
{{- range $flag, $value := .Values.flags }}
{{- $variable := print "TAUT_" (upper $flag | replace "-" "_") }}
{{- if hasKey $env $variable }}
{{- fail (print "flags." $flag ": the chart has a value of its own for this") }}
{{- end }}
{{- $_ := set $env $variable $value }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "taut.labels" (list . "server") | nindent 4 }}
spec:
  serviceName: {{ $name }}-servers
  replicas: {{ .Values.replicas }}
  podManagementPolicy: Parallel
  # A server that was scaled away too soon has its worlds again when it comes back.
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  selector:
    matchLabels: {{- include "taut.selector" (list . "server") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "taut.labels" (list . "server") | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "taut.pod" . | nindent 6 }}
      # After draining, each world writes a checkpoint.
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 60 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "taut.selector" (list . "server") | nindent 14 }}
      containers:
        - name: tautd
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          {{- include "taut.container" . | nindent 10 }}
          env: {{- include "taut.env" $env | trim | nindent 12 }}
          ports:
            - name: grpc
              containerPort: 8288
            - name: metrics
              containerPort: 9288
          startupProbe:
            httpGet: {path: /readyz, port: metrics, scheme: {{ $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: {{ div .Values.startupSeconds 2 }}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics, scheme: {{ $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{- toYaml .Values.resources | nindent 12 }}
          volumeMounts:
            {{- include "taut.mounts" . | nindent 12 }}
            {{- if .Values.persistence.enabled }}
            - name: data
              mountPath: /var/lib/taut
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        {{- include "taut.volumes" (list . "tokens") | nindent 8 }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates: {{- include "taut.claim" (list . "data" .Values.persistence.size) | nindent 4 }}
  {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- include "taut.labels" (list . "server") | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "taut.selector" (list . "server") | nindent 6 }}
