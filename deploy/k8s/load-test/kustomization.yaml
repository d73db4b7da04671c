apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: claimsieve
resources: [job.yaml]
images:
  - {name: claimsieve, newName: claimsieve, newTag: 0.1.0}
configMapGenerator:
  - name: claimsieve-load-posts
    files: [posts.txt]
