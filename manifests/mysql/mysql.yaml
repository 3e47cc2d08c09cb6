apiVersion: v1
kind: Service
metadata:
  name: pixelgate-mysql
spec:
  selector:
    app.kubernetes.io/name: pixelgate-mysql
  ports:
    - name: mysql
      port: 3306
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pixelgate-mysql
spec:
  serviceName: pixelgate-mysql
  selector:
    matchLabels:
      app.kubernetes.io/name: pixelgate-mysql
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pixelgate-mysql
      annotations:
        # Kubeflow's steps run outside the mesh, which would turn them away.
        sidecar.istio.io/inject: "false"
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: mysql
          image: mariadb:10.11
          env:
            - name: MARIADB_USER
              valueFrom:
                secretKeyRef: {name: pixelgate-mysql, key: user}
            - name: MARIADB_PASSWORD
              valueFrom:
                secretKeyRef: {name: pixelgate-mysql, key: password}
            - name: MARIADB_DATABASE
              value: pixelgate
            # A hash that no password has. The image would print a random password to its log.
            - name: MARIADB_ROOT_PASSWORD_HASH
              value: "*0000000000000000000000000000000000000000"
            - name: MARIADB_ROOT_HOST
              value: localhost
          ports:
            - name: mysql
              containerPort: 3306
          readinessProbe:
            exec:
              command: [healthcheck.sh, --connect, --innodb_initialized]
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 512Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /var/lib/mysql
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 5G
