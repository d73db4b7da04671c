# What the three services' Deployments have in common.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: every-service
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  # Time for clients to resolve the new pod before the next old one goes: CLAIMSIEVE_CONNECTION_SECONDS, and more.
  minReadySeconds: 40
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 50
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          envFrom:
            - configMapRef: {name: claimsieve-settings}
          ports:
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 8081}
            periodSeconds: 2
            timeoutSeconds: 5
            # Half an hour, since a new retriever embeds the whole bank.
            failureThreshold: 900
          readinessProbe:
            grpc: {port: 8081}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 8081, service: liveness}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/claimsieve/tls, readOnly: true}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
