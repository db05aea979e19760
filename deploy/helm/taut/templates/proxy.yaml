{{- define "taut.backends" -}}
{{- $name := include "taut.name" . -}}
resolvers cluster
  parse-resolv-conf
  hold nx 2s
{{- range until (int .Values.proxy.maxServers) }}

backend {{ $name }}-{{ . }}
  server {{ $name }}-{{ . }} {{ $name }}-{{ . }}.{{ $name }}-servers.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}:8288 resolvers cluster resolve-prefer ipv4 init-addr none
{{- end }}
{{- end }}

{{- if .Values.proxy.enabled }}
{{- $name := include "taut.name" . }}
{{- $tls := not (empty (include "taut.tlsSecret" .)) }}
{{- $tokens := not (empty (include "taut.tokenSecret" .)) }}
{{- $mutual := .Values.tls.mutual }}
{{- $serverName := .Values.tls.serverName | default (print $name "." .Release.Namespace ".svc") }}
{{- $env := dict
      "TAUT_POOL_SERVERS" "/etc/taut/pool/servers.cfg"
      "TAUT_INSECURE" .Values.insecure
      "TAUT_TLS_CERT" (ternary "/etc/taut/tls/tls.crt" "" $tls)
      "TAUT_TLS_CLIENT_CA" (ternary "/etc/taut/tls/ca.crt" "" $mutual)
      "TAUT_CLIENT_INSECURE" (not $tls)
      "TAUT_CLIENT_TLS_CA" (ternary "/etc/taut/tls/ca.crt" "" $tls)
      "TAUT_CLIENT_TLS_NAME" (ternary $serverName "" $tls)
      "TAUT_CLIENT_TLS_CERT" (ternary "/etc/taut/tls/tls.crt" "" $mutual)
      "TAUT_CLIENT_TLS_KEY" (ternary "/etc/taut/tls/tls.key" "" $mutual)
      "TAUT_CLIENT_TOKEN_FILE" (ternary "/etc/taut/tokens/admin-token" "" $tokens) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-proxy
  labels: {{- include "taut.labels" (list . "proxy") | nindent 4 }}
data:
  first: "{{ range until (max .Values.replicas 1 | int) }}{{ $name }}-{{ . }} {{ end }}"
  servers.cfg: | {{- include "taut.backends" . | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}-proxy
  labels: {{- include "taut.labels" (list . "proxy") | nindent 4 }}
spec:
  serviceName: {{ $name }}
  # The routes are on this one's volume.
  replicas: 1
  selector:
    matchLabels: {{- include "taut.selector" (list . "proxy") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "taut.labels" (list . "proxy") | nindent 8 }}
      annotations:
        checksum/servers: {{ include "taut.backends" . | sha256sum }}
    spec:
      {{- include "taut.pod" . | nindent 6 }}
      containers:
        - name: haproxy
          image: "{{ .Values.proxy.image.repository }}:{{ .Values.proxy.image.tag | default .Chart.AppVersion }}"
          {{- include "taut.container" . | nindent 10 }}
          env:
            {{- include "taut.env" $env | trim | nindent 12 }}
            # By reference, so that a change of `replicas` does not restart the proxy.
            - name: TAUT_POOL_FIRST
              valueFrom:
                configMapKeyRef: {name: {{ $name }}-proxy, key: first}
          ports:
            - name: grpc
              containerPort: 8288
          readinessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: grpc}
          resources: {{- toYaml .Values.proxy.resources | nindent 12 }}
          volumeMounts:
            {{- include "taut.mounts" . | nindent 12 }}
            - name: servers
              mountPath: /etc/taut/pool
              readOnly: true
            - name: routes
              mountPath: /var/lib/taut-pool
      volumes:
        {{- include "taut.volumes" (list . "admin-token") | nindent 8 }}
        - name: servers
          configMap:
            name: {{ $name }}-proxy
  volumeClaimTemplates: {{- include "taut.claim" (list . "routes" "1Gi") | nindent 4 }}
{{- end }}
