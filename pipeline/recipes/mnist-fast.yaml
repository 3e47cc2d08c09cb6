# Over 99% on MNIST in seconds, on a CPU.
model:
  name: small-cnn
  width: 0.75
train:
  epochs: 1
  learning_rate: 0.012
  shift: 0
  flip: false
