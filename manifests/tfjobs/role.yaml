apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pixelgate-tfjobs
rules:
  - apiGroups: [kubeflow.org]
    resources: [tfjobs]
    verbs: [create, get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pixelgate-tfjobs
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pixelgate-tfjobs
subjects:
  - kind: ServiceAccount
    name: pixelgate
