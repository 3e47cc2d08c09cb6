# Internal: TensorFlow Serving has no authentication, and its gRPC port can replace the model list.
apiVersion: v1
kind: Service
metadata:
  name: pixelgate-serving
spec:
  type: ClusterIP
  ports:
    - name: grpc
      port: 8500
      targetPort: grpc
    - name: http
      port: 8501
      targetPort: http
