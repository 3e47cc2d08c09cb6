"""The reference CNN in PyTorch, on tensors in memory. Prints images/s.

python -m benchmarks.baselines.plain_torch MNIST_NPZ STEPS
"""

import sys
import time

import numpy as np
import torch
from torch import nn

BATCH_SIZE = 256


def main(mnist: str, steps: int) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    with np.load(mnist) as data:
        images = torch.tensor(data["x_train"][:, None], device=device) / 255
        labels = torch.tensor(data["y_train"], device=device).long()
    model = nn.Sequential(
        nn.Conv2d(1, 32, 3),
        nn.ReLU(),
        nn.Conv2d(32, 64, 3),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Dropout(0.25),
        nn.Flatten(),
        nn.Linear(64 * 12 * 12, 128),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(128, 10),
    ).to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters())

    for _ in "warm-up", "timed":
        started = time.monotonic()
        for rows in torch.randint(len(images), (steps, BATCH_SIZE), device=device):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images[rows]), labels[rows])
            loss.backward()
            optimizer.step()
        loss.item()
    print(steps * BATCH_SIZE / (time.monotonic() - started))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
