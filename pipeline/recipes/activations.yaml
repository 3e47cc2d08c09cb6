# Compares activation functions on MNIST, SVHN or CIFAR-10; see each layer in TensorBoard.
model:
  name: activations
  activation: selu
train:
  max_steps: 10000
  batch_size: 64
  optimizer: adam
  learning_rate: 0.0001
  schedule: constant
  clip_norm: 20
  checkpoint_steps: 1000
tracking:
  log_steps: 10
  activation_steps: 100
