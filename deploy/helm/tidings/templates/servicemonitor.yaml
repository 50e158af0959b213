{{- $monitor := .Values.serviceMonitor -}}
{{- if $monitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "tidings.metadata" . | nindent 2 }}
    {{- with $monitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "tidings.selector" . | nindent 6 }}
  # Names the job "tidings", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  # Each pod behind the Service is a target of its own.
  endpoints:
    - port: api
      path: /metrics
      interval: {{ $monitor.interval }}
      scheme: {{ include "tidings.scheme" . }}
      {{- if .Values.secrets.login }}
      authorization:
        credentials:
          name: {{ required "with a login, set serviceMonitor.tokenSecret too" $monitor.tokenSecret | quote }}
          key: token
      {{- end }}
      {{- if .Values.secrets.tls }}
      tlsConfig:
        serverName: {{ $monitor.serverName | default (printf "%s.%s.svc" (include "tidings.name" .) .Release.Namespace) | quote }}
        {{- with $monitor.caSecret }}
        ca:
          secret: { name: {{ quote . }}, key: ca.crt }
        {{- end }}
      {{- end }}
{{- end }}
