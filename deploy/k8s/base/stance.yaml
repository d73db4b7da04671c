apiVersion: apps/v1
kind: Deployment
metadata:
  name: claimsieve-stance
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: claimsieve-stance}
  template:
    metadata:
      labels: {app.kubernetes.io/name: claimsieve-stance}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: claimsieve-stance}
      initContainers:
        - name: prepare
          image: claimsieve
          command: [claimsieve]
          args: [models, prepare, post]
          envFrom:
            - configMapRef: {name: claimsieve-settings}
          env:
            - name: CLAIMSIEVE_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/claimsieve/tls, readOnly: true}
      containers:
        - name: server
          image: claimsieve
          command: [claimsieve]
          args: [serve, stance, --port, "50053"]
          env:
            - {name: CLAIMSIEVE_TLS_CLIENT_CA, value: /etc/claimsieve/tls/ca.crt}
            - name: CLAIMSIEVE_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          ports:
            - {name: grpc, containerPort: 50053}
          # No CPU limit: backfill would use up the quota, and live calls would be throttled with it.
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
      volumes:
        - name: tls
          secret: {secretName: claimsieve-inner-tls, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: claimsieve-stance
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: claimsieve-stance}
  ports:
    - {name: grpc, port: 50053}
