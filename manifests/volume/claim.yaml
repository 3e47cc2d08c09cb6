apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pixelgate
spec:
  # Steps, workers and servers run on different nodes. File locks must work across them.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 100G
