# Two 5x5 convolutions and a dense layer of 1,024.
model:
  name: lenet
  dropout: 0.4
train:
  epochs: 5
  batch_size: 32
  optimizer: adam
  learning_rate: 0.001
  schedule: constant
tracking:
  log_steps: 10
