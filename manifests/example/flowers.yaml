# pipeline.yaml, beside this file, is what this compiles to with --image registry.example/pixelgate:1
name: flowers
data: data/flowers
kubeflow:
  trainer:
    cpu: 4
    memory_gb: 16
    gpus: 1
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
