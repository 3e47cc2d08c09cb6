apiVersion: apps/v1
kind: Deployment
metadata:
  name: pixelgate-serving
spec:
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8501"
        prometheus.io/path: /metrics
    spec:
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/arch: amd64
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: serving
          # Never older than the TensorFlow that exports the model.
          image: tensorflow/serving:2.21.0
          # The image's entrypoint serves $MODEL_BASE_PATH/$MODEL_NAME, and adds these arguments.
          args:
            - --monitoring_config_file=/etc/serving/monitoring.config
          env:
            - name: MODEL_NAME
              value: classifier
            - name: MODEL_BASE_PATH
              value: /mnt/pixelgate/work/serving
          ports:
            - name: grpc
              containerPort: 8500
            - name: http
              containerPort: 8501
          # The ports open once a model is loaded. Until the first push, which may be days away,
          # the pod waits here: unready, and never restarted.
          startupProbe:
            tcpSocket:
              port: http
            periodSeconds: 5
            failureThreshold: 100000000
          readinessProbe:
            httpGet:
              path: /metrics
              port: http
            timeoutSeconds: 5
          # Only a connection, so that a busy server is not taken for a dead one.
          livenessProbe:
            tcpSocket:
              port: grpc
            failureThreshold: 6
          lifecycle:
            preStop:
              # Keeps answering until the Service has stopped sending requests here.
              exec:
                command: [sleep, "10"]
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
            limits:
              memory: 4Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # No subPath: the kubelet would create a missing one as root, and lock the Pusher out.
            - name: pixelgate
              mountPath: /mnt/pixelgate
              readOnly: true
            - name: config
              mountPath: /etc/serving
              readOnly: true
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: pixelgate
          persistentVolumeClaim:
            claimName: pixelgate
            readOnly: true
        - name: config
          configMap:
            name: pixelgate-serving
        - name: scratch
          emptyDir: {}
