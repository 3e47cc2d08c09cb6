apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: pixelgate-serving
spec:
  minReplicas: 1
  maxReplicas: 4
