apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pixelgate-serving
spec:
  maxUnavailable: 1
  # Pods that are waiting for a first model must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: pixelgate-serving
