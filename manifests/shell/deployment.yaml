apiVersion: apps/v1
kind: Deployment
metadata:
  name: pixelgate-shell
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: pixelgate-shell
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pixelgate-shell
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        # Opens a new volume to the image's user, where its driver does so for a shared one.
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: shell
          image: pixelgate
          command: [sleep, infinity]
          workingDir: /mnt/pixelgate
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: pixelgate
              mountPath: /mnt/pixelgate
      volumes:
        - name: pixelgate
          persistentVolumeClaim:
            claimName: pixelgate
