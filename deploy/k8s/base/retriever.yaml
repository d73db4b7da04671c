apiVersion: apps/v1
kind: Deployment
metadata:
  name: claimsieve-retriever
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: claimsieve-retriever}
  template:
    metadata:
      labels: {app.kubernetes.io/name: claimsieve-retriever}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: claimsieve-retriever}
      initContainers:
        - name: migrate
          image: claimsieve
          command: [claimsieve]
          args: [bank, migrate]
          envFrom:
            - configMapRef: {name: claimsieve-settings}
          env:
            - name: CLAIMSIEVE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: claimsieve-database, key: url}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/claimsieve/tls, readOnly: true}
        - name: prepare
          image: claimsieve
          command: [claimsieve]
          args: [models, prepare, claims]
          envFrom:
            - configMapRef: {name: claimsieve-settings}
          env:
            - name: CLAIMSIEVE_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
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
          args: [serve, retriever, --port, "50052"]
          env:
            - {name: CLAIMSIEVE_TLS_CLIENT_CA, value: /etc/claimsieve/tls/ca.crt}
            - name: CLAIMSIEVE_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
            - name: CLAIMSIEVE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: claimsieve-database, key: url}
          ports:
            - {name: grpc, containerPort: 50052}
          # No CPU limit: backfill would use up the quota, and live calls would be throttled with it.
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 4Gi}
      volumes:
        - name: tls
          secret: {secretName: claimsieve-inner-tls, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: claimsieve-retriever
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: claimsieve-retriever}
  ports:
    - {name: grpc, port: 50052}
