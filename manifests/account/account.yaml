apiVersion: v1
kind: ServiceAccount
metadata:
  name: pixelgate
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pixelgate
rules:
  # Argo reports each step's result.
  - apiGroups: [argoproj.io]
    resources: [workflowtaskresults]
    verbs: [create, patch]
  # Kubeflow's launcher finds the artifact store, and uploads the report to it.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kfp-launcher]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [mlpipeline-minio-artifact]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pixelgate
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pixelgate
subjects:
  - kind: ServiceAccount
    name: pixelgate
