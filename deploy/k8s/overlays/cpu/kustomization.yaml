apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: claimsieve
resources: [../../base]
images:
  - {name: claimsieve, newName: claimsieve, newTag: 0.1.0}
configMapGenerator:
  - name: claimsieve-settings
    behavior: merge
    literals:
      - CLAIMSIEVE_DEVICE=cpu
      # Less than for one gateway alone, since several feed the same replicas.
      - CLAIMSIEVE_RUNNING_POSTS=8
      - CLAIMSIEVE_QUEUED_CALLS=128
