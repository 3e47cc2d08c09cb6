# Over 99% on MNIST in seconds, on a CPU.
model:
  name: small-cnn
train:
  epochs: 1.25
  batch_size: 128
  learning_rate: 0.006
  shift: 0
  flip: false
