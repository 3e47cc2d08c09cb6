# TensorFlow Serving for one model. To serve another, patch MODEL_NAME and MODEL_BASE_PATH in the
# container `serving`, and the claim of the volume `pixelgate`. Nothing else depends on them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: pixelgate-serving
    includeSelectors: true
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
configMapGenerator:
  - name: pixelgate-serving
    files:
      - monitoring.config
