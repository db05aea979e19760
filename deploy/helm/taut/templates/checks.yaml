{{- $tls := include "taut.tlsSecret" . }}
{{- $tokens := include "taut.tokenSecret" . }}
{{- with .Values }}
{{- if not (or .insecure (and $tls (or $tokens .tls.mutual))) }}
{{- fail "give tls.secretName, and tokens.secretName or tls.mutual; or set insecure=true" }}
{{- end }}
{{- if and .tls.mutual (not $tls) }}
{{- fail "tls.mutual needs tls.secretName or tls.cert" }}
{{- end }}
{{- if or (and .tls.cert .tls.secretName) (and .tokens.file .tokens.secretName) }}
{{- fail "give a secret's name or its contents, not both" }}
{{- end }}
{{- if ne (empty .tls.cert) (empty .tls.key) }}
{{- fail "tls.cert and tls.key go together" }}
{{- end }}
{{- if and .tls.cert (or .tls.mutual .proxy.enabled) (not .tls.ca) }}
{{- fail "tls.mutual and the proxy need tls.ca" }}
{{- end }}
{{- if and .tokens.file .proxy.enabled (not .tokens.adminToken) }}
{{- fail "the proxy needs tokens.adminToken" }}
{{- end }}
{{- if and .proxy.enabled (gt (int .replicas) (int .proxy.maxServers)) }}
{{- fail "replicas is more than proxy.maxServers" }}
{{- end }}
{{- end }}
