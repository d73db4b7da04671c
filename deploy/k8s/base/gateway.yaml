apiVersion: apps/v1
kind: Deployment
metadata:
  name: claimsieve-gateway
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: claimsieve-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: claimsieve-gateway}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: claimsieve-gateway}
      containers:
        - name: server
          image: claimsieve
          command: [claimsieve]
          args: [serve, gateway, --port, "50051", --http-port, "8443"]
          env:
            - {name: CLAIMSIEVE_RETRIEVER_ADDRESS, value: "claimsieve-retriever:50052"}
            - {name: CLAIMSIEVE_STANCE_ADDRESS, value: "claimsieve-stance:50053"}
            - {name: CLAIMSIEVE_TOKENS_FILE, value: /etc/claimsieve/tokens/tokens.toml}
            - {name: CLAIMSIEVE_TLS_CA, value: /etc/claimsieve/client/ca.crt}
            - {name: CLAIMSIEVE_CLIENT_CERT, value: /etc/claimsieve/client/tls.crt}
            - {name: CLAIMSIEVE_CLIENT_KEY, value: /etc/claimsieve/client/tls.key}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 8443}
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            # A folder and not a subPath, which would never see the Secret change.
            - {name: tokens, mountPath: /etc/claimsieve/tokens, readOnly: true}
            - {name: client, mountPath: /etc/claimsieve/client, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: claimsieve-gateway-tls, defaultMode: 0440}
        - name: client
          secret: {secretName: claimsieve-client-tls, defaultMode: 0440}
        - name: tokens
          secret: {secretName: claimsieve-tokens, defaultMode: 0440}
---
apiVersion: v1
kind: Service
metadata:
  name: claimsieve-gateway
spec:
  selector: {app.kubernetes.io/name: claimsieve-gateway}
  ports:
    - {name: grpc, port: 50051}
    - {name: https, port: 8443}
---
# For gRPC clients in the cluster, which then spread their calls over every pod.
apiVersion: v1
kind: Service
metadata:
  name: claimsieve-gateway-pods
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: claimsieve-gateway}
  ports:
    - {name: grpc, port: 50051}
