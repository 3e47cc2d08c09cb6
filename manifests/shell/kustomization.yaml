# An idle pod on the volume: to copy data in, and for pixelgate status and rollback.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
