# What the Trainer needs when train.workers is above 1.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - network.yaml
  - role.yaml
