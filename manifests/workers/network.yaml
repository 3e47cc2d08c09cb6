# Gives each worker the host name JOB-INDEX.pixelgate-workers.
apiVersion: v1
kind: Service
metadata:
  name: pixelgate-workers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: pixelgate-workers
---
# A worker runs any graph that it is sent, so only other workers may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pixelgate-workers
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: pixelgate-workers
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: pixelgate-workers
