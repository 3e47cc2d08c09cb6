# MnasNet-B1 on inputs from -1 to 1; model.width is its width multiplier.
model:
  name: mnasnet
train:
  epochs: 20
  batch_size: 128
  optimizer: adam
  learning_rate: 0.001
  schedule: constant
