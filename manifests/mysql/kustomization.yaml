# A database for ML Metadata. You make its Secret, with the keys user and password.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - mysql.yaml
