{{- if not .Values.cluster.enabled -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "tidings.metadata" . | nindent 2 }}
spec:
  # Without cluster.enabled, a second pod would be another broker, with other messages.
  replicas: 1
  # Otherwise an upgrade could not replace a pod that a wrong setting keeps from starting.
  podManagementPolicy: Parallel
  serviceName: {{ include "tidings.name" . }}
  selector:
    matchLabels:
      {{- include "tidings.selector" . | nindent 6 }}
  template:
    {{- include "tidings.pod" . | nindent 4 }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.storage.size }}
{{- end }}
