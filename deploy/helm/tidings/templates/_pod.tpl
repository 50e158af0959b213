{{/* A broker's pod, alone or in a cluster. */}}
{{- define "tidings.pod" -}}
{{- $scheme := include "tidings.scheme" . | upper -}}
{{- $cluster := .Values.cluster -}}
metadata:
  labels:
    {{- include "tidings.selector" . | nindent 4 }}
    {{- with .Values.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  annotations:
    checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum | quote }}
    {{- with .Values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  automountServiceAccountToken: false
  # They would be variables that start with TIDINGS_, as settings do.
  enableServiceLinks: false
  imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
  nodeSelector: {{ toJson .Values.nodeSelector }}
  tolerations: {{ toJson .Values.tolerations }}
  affinity: {{ toJson .Values.affinity }}
  {{- if $cluster.enabled }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels:
          {{- include "tidings.selector" . | nindent 10 }}
  terminationGracePeriodSeconds: 60
  {{- end }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 10001
    runAsGroup: 10001
    fsGroup: 10001
    fsGroupChangePolicy: OnRootMismatch
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: tidings
      image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      env:
        - name: TIDINGS_CONFIG
          value: /etc/tidings/config/tidings.yaml
        {{- if $cluster.enabled }}
        - name: TIDINGS_STORE
          valueFrom:
            secretKeyRef:
              name: {{ required "a cluster needs cluster.storeSecret: a Secret whose key url is a postgres:// URL" $cluster.storeSecret | quote }}
              key: url
        - name: TIDINGS_ADVERTISE_HOST
          valueFrom:
            fieldRef: { fieldPath: status.podIP }
        {{- if $cluster.blobStore }}
        {{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
        - name: {{ . }}
          valueFrom:
            secretKeyRef:
              name: {{ required "with cluster.blobStore, set cluster.blobSecret too" $cluster.blobSecret | quote }}
              key: {{ . }}
        {{- end }}
        {{- end }}
        {{- end }}
      ports:
        - name: api
          containerPort: 8085
        {{- if $cluster.enabled }}
        - name: peers
          containerPort: {{ $cluster.peerPort }}
      # So that the Service has stopped sending new connections when the port closes.
      lifecycle:
        preStop:
          exec: { command: [sleep, '5'] }
        {{- end }}
      # The port opens only when the broker can serve.
      startupProbe:
        httpGet: { path: /healthz, port: api, scheme: {{ $scheme }} }
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 150
      readinessProbe:
        httpGet: { path: /readyz, port: api, scheme: {{ $scheme }} }
        periodSeconds: 5
        timeoutSeconds: 5
      livenessProbe:
        httpGet: { path: /healthz, port: api, scheme: {{ $scheme }} }
        timeoutSeconds: 10
        failureThreshold: 6
      resources: {{ toJson .Values.resources }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        {{- if not $cluster.enabled }}
        - { name: data, mountPath: /var/lib/tidings }
        {{- end }}
        - { name: scratch, mountPath: /tmp }
        - { name: config, mountPath: /etc/tidings/config, readOnly: true }
        {{- range $name, $secret := .Values.secrets }}{{ if $secret }}
        - { name: {{ $name }}, mountPath: /etc/tidings/{{ $name }}, readOnly: true }
        {{- end }}{{ end }}
        {{- if .Values.backupClaim }}
        - { name: backups, mountPath: /var/backups/tidings }
        {{- end }}
        {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    # Exports to S3 spool their parts here.
    - name: scratch
      emptyDir: {}
    - name: config
      configMap: { name: {{ include "tidings.name" . }} }
    {{- range $name, $secret := .Values.secrets }}{{ if $secret }}
    - name: {{ $name }}
      secret: { secretName: {{ quote $secret }}, defaultMode: 288 } # 0440
    {{- end }}{{ end }}
    {{- with .Values.backupClaim }}
    - name: backups
      persistentVolumeClaim: { claimName: {{ quote . }} }
    {{- end }}
    {{- with .Values.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end -}}
