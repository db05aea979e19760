# Before you lower this, move the worlds off the last servers: see docs/deployment.md.
replicas: 1

image:
  repository: taut
  tag: ""  # default: the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The servers need TLS, and tokens or client certificates, unless this is true.
insecure: false

tls:
  # A Secret with tls.crt, tls.key and ca.crt, as cert-manager makes. Or give the three here, with
  # --set-file, and the chart makes it. Only `mutual` and the proxy need the CA.
  secretName: ""
  cert: ""
  key: ""
  ca: ""
  # Clients need a certificate from the CA.
  mutual: false
  # The name that the proxy expects in the servers' certificate. Default: SERVICE.NAMESPACE.svc
  serverName: ""

tokens:
  # A Secret whose key `tokens` is tautd's token file. The proxy also needs the key `admin-token`:
  # one token from that file, with admin:*. Or give the two here, with --set-file.
  secretName: ""
  file: ""
  adminToken: ""

persistence:
  # Without it, worlds end with their pod.
  enabled: true
  size: 10Gi
  storageClass: ""

# tautd takes its number of threads from the CPU limit.
resources:
  limits:
    cpu: "2"
    memory: 4Gi

# How long a stopping server goes on for the worlds that it has. With persistence they come back
# when it does, so waiting only delays that.
drainSeconds: 0
# How long a server may take to start.
startupSeconds: 600

metrics:
  # Serves /metrics without TLS or a token.
  insecure: false

# Any other flags of tautd, such as {max-worlds: 200, log-level: warn}.
flags: {}

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
extraVolumes: []
extraVolumeMounts: []

service:
  type: ClusterIP
  port: 8288

clusterDomain: cluster.local

proxy:
  # Without it, the service leads to the first server, and clients reach the others by name.
  enabled: false
  image:
    repository: taut-proxy
    tag: ""
  # The pool can grow to this many without a restart of the proxy.
  maxServers: 16
  resources:
    requests:
      cpu: 500m
      memory: 256Mi
