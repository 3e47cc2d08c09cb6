# Two dense layers of 800. Small enough to try `train.workers` on a laptop.
model:
  name: mlp
train:
  epochs: 20
  batch_size: 500
  optimizer: adam
  learning_rate: 0.001
  schedule: constant
  scale_learning_rate: true
