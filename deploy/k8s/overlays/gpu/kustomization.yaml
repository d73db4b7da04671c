apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: claimsieve
resources: [../../base]
images:
  - {name: claimsieve, newName: claimsieve-gpu, newTag: 0.1.0}
configMapGenerator:
  - name: claimsieve-settings
    behavior: merge
    literals:
      # Without a working GPU the pod fails, where `auto` would quietly run on the CPU.
      - CLAIMSIEVE_DEVICE=cuda
      - CLAIMSIEVE_RUNNING_POSTS=512
      - CLAIMSIEVE_QUEUED_CALLS=2048
patches:
  - path: gpu.yaml
    target:
      kind: Deployment
      name: claimsieve-(retriever|stance)
  - target:
      kind: HorizontalPodAutoscaler
      name: claimsieve-(retriever|stance)
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 4}
