# Two 3x3 convolutions and a dense layer of 128.
model:
  name: cnn
train:
  epochs: 16
  batch_size: 256
  optimizer: adam
  learning_rate: 0.001
  schedule: constant
  checkpoint_steps: 100
