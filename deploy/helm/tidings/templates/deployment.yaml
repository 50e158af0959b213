{{- if .Values.cluster.enabled -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tidings.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.cluster.replicas }}
  # A new broker joins before an old one hands its topics over.
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  minReadySeconds: 5
  selector:
    matchLabels:
      {{- include "tidings.selector" . | nindent 6 }}
  template:
    {{- include "tidings.pod" . | nindent 4 }}
{{- end }}
