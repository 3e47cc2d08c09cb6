apiVersion: apps/v1
kind: Deployment
metadata:
  name: pixelgate-serving
spec:
  template:
    spec:
      containers:
        - name: serving
          env:
            - name: MODEL_BASE_PATH
              value: /mnt/pixelgate/serving
        # Serving's image cannot read S3. This checks each version, and puts it in place whole.
        - name: follow
          image: pixelgate
          command: [pixelgate, follow]
          args: [s3://bucket/models, /mnt/pixelgate/serving, --name, classifier]
          resources:
            requests:
              cpu: 10m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            runAsUser: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: pixelgate
              mountPath: /mnt/pixelgate
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: pixelgate
          persistentVolumeClaim: null
          emptyDir: {}
