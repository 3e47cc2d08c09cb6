# Merges concurrent requests. List it under `components`, and only if you trust your clients'
# files: one bad image fails every request in its batch. So do requests to `pixels` whose images
# differ in size.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: pixelgate-serving
    behavior: merge
    files:
      - batching.config
patches:
  - target:
      kind: Deployment
      name: pixelgate-serving
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --enable_batching=true
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --batching_parameters_file=/etc/serving/batching.config
