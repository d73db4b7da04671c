# One pod, with no failover. While it is away, classification goes on and edits fail.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: claimsieve-postgres
spec:
  serviceName: claimsieve-postgres
  selector:
    matchLabels: {app.kubernetes.io/name: claimsieve-postgres}
  template:
    metadata:
      labels: {app.kubernetes.io/name: claimsieve-postgres}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgres
          image: postgres:17
          args: [-c, ssl=on, -c, ssl_cert_file=/etc/tls/tls.crt, -c, ssl_key_file=/etc/tls/tls.key]
          env:
            - {name: POSTGRES_USER, value: claimsieve}
            - {name: PGDATA, value: /var/lib/postgresql/data/banks}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: claimsieve-database, key: password}
          ports:
            - {name: postgres, containerPort: 5432}
          readinessProbe:
            exec:
              command: [pg_isready, -h, 127.0.0.1, -U, claimsieve]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: run, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /etc/tls, readOnly: true}
      volumes:
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: tls
          secret: {secretName: claimsieve-inner-tls, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: claimsieve-postgres
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: claimsieve-postgres}
  ports:
    - {name: postgres, port: 5432}
