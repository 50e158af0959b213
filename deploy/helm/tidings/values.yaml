image:
  repository: tidings
  tag: '' # The chart's appVersion, if empty.
  pullPolicy: IfNotPresent
  pullSecrets: []

# The names of Secrets. Without the first two the chart refuses to install, unless `insecure` is on.
secrets:
  tls: '' # tls.crt and tls.key, as kubectl create secret tls and cert-manager write them.
  login: '' # admin.pub, from tidingsd init.
  keyring: '' # keyring.yaml, from tidingsd init. It encrypts the stored messages.
  destinations: '' # destinations.yaml, where exports and inference may connect.

# Lets the broker run without TLS or a login. Without a login, every pod can do everything.
insecure: false

# Keys of the daemon's settings file. Its address, and the files above and below, are the chart's.
settings:
  memory: 512MiB
  log-format: json

# The text of a file of resources, applied at each start: --set-file seed=resources.yaml
seed: ''

# Several brokers on PostgreSQL, in place of one with a volume. See docs/cluster.md.
cluster:
  enabled: false
  replicas: 3
  storeSecret: '' # A Secret whose `url` is the postgres:// URL.
  blobStore: '' # s3://BUCKET/PREFIX?endpoint=URL&region=NAME, for large commits.
  blobSecret: '' # A Secret with its AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
  peerPort: 8086 # Where the brokers reach each other. A network policy must allow that.

# The volume of a broker that is in no cluster.
storage:
  size: 10Gi
  className: '' # The cluster's default, if empty.

# A PersistentVolumeClaim, on other storage than the data. With one, the broker backs up to it.
backupClaim: ''

# Above settings.memory come the page cache, and up to 128 MiB for each JavaScript worker.
resources:
  requests:
    cpu: 250m
    memory: 768Mi

service:
  type: ClusterIP
  port: 8085
  annotations: {}

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  tokenSecret: '' # With a login: a Secret whose `token` has the role metrics on the broker.
  caSecret: '' # With a private authority: a Secret with its ca.crt.
  serverName: '' # A name in the certificate. NAME.NAMESPACE.svc, if empty.

# For the directories of file exports, and files such as push-ca-file.
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
