apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: claimsieve-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: claimsieve-gateway}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 65}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: claimsieve-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: claimsieve-gateway}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: claimsieve-retriever
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: claimsieve-retriever}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 65}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: claimsieve-retriever
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: claimsieve-retriever}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: claimsieve-stance
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: claimsieve-stance}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 65}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: claimsieve-stance
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: claimsieve-stance}
