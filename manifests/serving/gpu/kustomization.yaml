# The base, with one NVIDIA GPU a pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - path: deployment.yaml
  - path: autoscaler.yaml
