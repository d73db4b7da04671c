apiVersion: apps/v1
kind: Deployment
metadata:
  name: runs-a-model
spec:
  # A surge would need a spare GPU.
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      initContainers:
        - name: prepare
          resources:
            limits: {nvidia.com/gpu: 1, memory: 8Gi}
      containers:
        - name: server
          # One Python process feeds the GPU, so its one core is what the autoscaler has to watch.
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {nvidia.com/gpu: 1, memory: 8Gi}
