apiVersion: batch/v1
kind: Job
metadata:
  name: claimsieve-load-test
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {app.kubernetes.io/name: claimsieve-load-test, app.kubernetes.io/part-of: claimsieve}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: load
          image: claimsieve
          command: [claimsieve]
          args: [load, --input, /etc/posts/posts.txt, --server, "claimsieve-gateway-pods:50051", --duration, "$(SECONDS)"]
          env:
            - {name: SECONDS, value: "60"}
            - {name: MPLCONFIGDIR, value: /tmp}
            - {name: CLAIMSIEVE_TLS_CA, value: /etc/claimsieve/ca.crt}
            - name: CLAIMSIEVE_TOKEN
              valueFrom:
                secretKeyRef: {name: claimsieve-load-test, key: token}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: posts, mountPath: /etc/posts, readOnly: true}
            - {name: client, mountPath: /etc/claimsieve, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: posts
          configMap: {name: claimsieve-load-posts}
        - name: client
          secret: {secretName: claimsieve-load-test, defaultMode: 0440}
