{{/* A StatefulSet's name must leave room for the suffix of its revision label. */}}
{{- define "tidings.name" -}}
{{- ternary .Release.Name (printf "%s-tidings" .Release.Name) (contains "tidings" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end -}}

{{- define "tidings.selector" -}}
app.kubernetes.io/name: tidings
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "tidings.metadata" -}}
name: {{ include "tidings.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "tidings.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "tidings.scheme" -}}
{{- if .Values.secrets.tls }}https{{ else }}http{{ end -}}
{{- end -}}

{{/* The daemon's settings file. */}}
{{- define "tidings.settings" -}}
{{- $secrets := .Values.secrets -}}
{{- if not (or .Values.insecure (and $secrets.tls $secrets.login)) -}}
  {{- fail "a broker on a network needs TLS and a login: set secrets.tls and secrets.login, or insecure=true if you trust every pod" -}}
{{- end -}}
{{- $own := dict "listen" "0.0.0.0:8085" "insecure" .Values.insecure "dev" false -}}
{{- $cluster := .Values.cluster -}}
{{- if $cluster.enabled -}}
  {{- if .Values.backupClaim }}{{ fail "a cluster's backups are PostgreSQL's job; leave out backupClaim" }}{{ end -}}
  {{- $_ := set $own "peer-listen" (printf "0.0.0.0:%v" $cluster.peerPort) -}}
  {{- with $cluster.blobStore }}{{ $_ := set $own "blob-store" . }}{{ end -}}
{{- else -}}
  {{- if or $cluster.storeSecret $cluster.blobStore }}{{ fail "a store is for a cluster; set cluster.enabled=true too" }}{{ end -}}
  {{- $_ := set $own "data-dir" "/var/lib/tidings" -}}
{{- end -}}
{{- if $secrets.tls -}}
  {{- $own = merge $own (dict "tls-cert" "/etc/tidings/tls/tls.crt" "tls-key" "/etc/tidings/tls/tls.key") -}}
{{- end -}}
{{- if $secrets.login }}{{ $_ := set $own "admin-key" "/etc/tidings/login/admin.pub" }}{{ end -}}
{{- if $secrets.keyring }}{{ $_ := set $own "keyring" "/etc/tidings/keyring/keyring.yaml" }}{{ end -}}
{{- if $secrets.destinations }}{{ $_ := set $own "destinations" "/etc/tidings/destinations/destinations.yaml" }}{{ end -}}
{{- if .Values.seed }}{{ $_ := set $own "seed" "/etc/tidings/config/seed.yaml" }}{{ end -}}
{{- if .Values.backupClaim }}{{ $_ := set $own "backup-dir" "/var/backups/tidings" }}{{ end -}}
{{- range $key, $_ := .Values.settings -}}
  {{- if or (hasKey $own $key) (has $key (list "data-dir" "store" "blob-store" "peer-listen" "advertise-host")) }}{{ fail (printf "the chart sets %s itself; leave out settings.%s" $key $key) }}{{ end -}}
{{- end -}}
{{- $issuer := printf "%s://%s.%s.svc:%v" (include "tidings.scheme" .) (include "tidings.name" .) .Release.Namespace .Values.service.port -}}
{{- merge $own (.Values.settings | default dict) (dict "oidc-issuer" $issuer) | toYaml -}}
{{- end -}}
