# The account that runs use, with what Kubeflow's own machinery needs in a pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
