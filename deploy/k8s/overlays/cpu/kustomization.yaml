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
      # Each of the two gateways lets through half of what one alone would.
      - CLAIMSIEVE_RUNNING_POSTS=16
      - CLAIMSIEVE_QUEUED_CALLS=128
