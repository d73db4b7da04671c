apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: claimsieve
labels:
  - pairs:
      app.kubernetes.io/part-of: claimsieve
    includeTemplates: true
resources:
  - namespace.yaml
  - gateway.yaml
  - retriever.yaml
  - stance.yaml
  - postgres.yaml
  - scaling.yaml
  - network.yaml
patches:
  - path: pod.yaml
    target:
      kind: Deployment
configMapGenerator:
  - name: claimsieve-settings
    literals:
      - CLAIMSIEVE_HOST=0.0.0.0
      - CLAIMSIEVE_HEALTH_PORT=8081
      - CLAIMSIEVE_METRICS_PORT=9464
      - CLAIMSIEVE_TLS_CERT=/etc/claimsieve/tls/tls.crt
      - CLAIMSIEVE_TLS_KEY=/etc/claimsieve/tls/tls.key
      - CLAIMSIEVE_LOG_FORMAT=json
      # Longer than a Service's endpoints take to forget a pod.
      - CLAIMSIEVE_DRAIN_SECONDS=5
      - CLAIMSIEVE_CONNECTION_SECONDS=30
      - CLAIMSIEVE_HOME=/data/home
      - CLAIMSIEVE_MODEL_CACHE=/data/models
      - HF_HOME=/data/hub
      - MALLOC_ARENA_MAX=2
