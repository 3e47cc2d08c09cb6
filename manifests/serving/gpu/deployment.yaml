apiVersion: apps/v1
kind: Deployment
metadata:
  name: pixelgate-serving
spec:
  template:
    spec:
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: serving
          image: tensorflow/serving:2.21.0-gpu
          resources:
            # Images are still decoded on the CPU.
            requests:
              cpu: "2"
              memory: 4Gi
            limits:
              memory: 8Gi
              nvidia.com/gpu: 1
