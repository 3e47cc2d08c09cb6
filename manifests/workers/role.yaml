apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pixelgate-workers
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, delete]
  - apiGroups: [""]
    resources: [services]
    resourceNames: [pixelgate-workers]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pixelgate-workers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: pixelgate-workers
# The accounts that runs get by default: on a standalone installation, and on a multi-user one.
subjects:
  - kind: ServiceAccount
    name: pipeline-runner
  - kind: ServiceAccount
    name: default-editor
