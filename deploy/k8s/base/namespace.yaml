apiVersion: v1
kind: Namespace
metadata:
  name: claimsieve
  labels:
    pod-security.kubernetes.io/enforce: restricted
