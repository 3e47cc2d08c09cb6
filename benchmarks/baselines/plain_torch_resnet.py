"""`fast-resnet-l` and its optimizer in PyTorch, on the batches of a `benchmarks.xla.export` file.

Everything stays on the GPU, in bfloat16 and channels-last, and no step waits for the host.

python -m benchmarks.baselines.plain_torch_resnet NPZ [--graphs]
"""

import argparse
import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional

STAGES = (32, 1), (96, 2), (192, 1)
MOMENTUM = 0.8


class Residual(nn.Sequential):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + super().forward(x)


def convolution(inputs: int, outputs: int, pool: bool = False) -> list[nn.Module]:
    layer = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.dirac_(layer.weight.data[:inputs])
    pooling = [nn.MaxPool2d(2)] if pool else []
    return [layer, *pooling, nn.BatchNorm2d(outputs, eps=1e-3, momentum=0.2), nn.SiLU()]


def whitening(images: torch.Tensor) -> nn.Conv2d:
    patches = functional.unfold(images, 2, stride=3).transpose(0, 1).flatten(1)
    variances, components = torch.linalg.eigh(patches.cov())
    kernel = (components / (variances + 5e-4).sqrt()).T.reshape(-1, 3, 2, 2)
    layer = nn.Conv2d(3, 2 * len(kernel), 2, bias=False).requires_grad_(False)
    layer.weight.data = torch.cat([kernel, -kernel])
    return layer


def orthogonalized(matrix: torch.Tensor) -> torch.Tensor:
    matrix = matrix / matrix.norm()
    for _ in range(3):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix


class Training:
    def __init__(self, data: dict[str, torch.Tensor]) -> None:
        self.data = data
        self.spread, self.mean = torch.std_mean(data["pixels"].float(), (0, 1, 2))
        layers = [whitening(self.scaled(data["pixels"][:2000])), nn.ReLU()]
        width = layers[0].out_channels
        for channels, residuals in STAGES:
            layers += convolution(width, channels, pool=True)
            layers += [Residual(*convolution(channels, channels)) for _ in range(residuals)]
            width = channels
        self.body = nn.Sequential(*layers).to("cuda", memory_format=torch.channels_last)
        self.head = nn.Linear(width, int(data["test_labels"].max()) + 1).cuda()

        learnt = [each for each in self.body.parameters() if each.requires_grad]
        self.kernels = [each for each in learnt if each.ndim > 1]
        self.averages = [torch.zeros_like(each) for each in self.kernels]
        self.norms = [each.detach().norm() for each in self.kernels]
        vectors = [self.head.bias, *(each for each in learnt if each.ndim == 1)]
        groups = [{"params": [self.head.weight]}, {"params": vectors, "weight_decay": 0}]
        self.rate = torch.zeros((), device="cuda")
        self.adam = torch.optim.AdamW(
            groups, self.rate, (MOMENTUM, 0.999), weight_decay=0.1, fused=True, capturable=True
        )
        self.done = torch.zeros(1, dtype=torch.long, device="cuda")
        self.places = torch.arange(data["pixels"].shape[1], device="cuda")

    def scaled(self, pixels: torch.Tensor) -> torch.Tensor:
        return ((pixels - self.mean) / self.spread).permute(0, 3, 1, 2)

    def logits(self, pixels: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            return self.head(self.body(self.scaled(pixels)).amax((2, 3)) / 8).float()

    def drawn(self, field: str) -> torch.Tensor:
        return self.data[f"draws/{field}"].index_select(0, self.done)[0]

    def batch(self) -> torch.Tensor:
        last = len(self.places) - 1
        shifted = last - (last - (self.places + self.drawn("shifts")[..., None]).abs()).abs()
        rows, columns = shifted.unbind(1)
        columns = torch.where(self.drawn("mirrored")[:, None], columns.flip(1), columns)
        images = self.drawn("indices")[:, None, None]
        return self.data["pixels"][images, rows[:, :, None], columns[:, None]]

    def step(self) -> None:
        self.body.zero_grad()
        self.head.zero_grad()
        labels = self.drawn("labels").long()
        functional.cross_entropy(self.logits(self.batch()), labels, label_smoothing=0.2).backward()
        self.rate.copy_(self.drawn("learning_rate"))
        self.adam.step()
        self.muon()
        self.done += 1

    @torch.no_grad()
    def muon(self) -> None:
        gradients = [kernel.grad for kernel in self.kernels]
        torch._foreach_mul_(self.averages, MOMENTUM)
        torch._foreach_add_(self.averages, gradients)
        torch._foreach_add_(gradients, self.averages, alpha=MOMENTUM)
        rate = 3 * self.rate
        for kernel, gradient, norm in zip(self.kernels, gradients, self.norms, strict=True):
            matrix = kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
            direction = orthogonalized(gradient.permute(0, 2, 3, 1).reshape(matrix.shape))
            matrix.addcmul_(direction, rate * norm / direction.norm(), value=-1)
            matrix.mul_(norm / matrix.norm())

    def as_graph(self) -> torch.cuda.CUDAGraph:
        """PyTorch wants a few steps on another stream before it records one."""
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(3):
                self.step()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.step()
        return graph

    @torch.no_grad()
    def accuracy(self) -> float:
        self.body.eval()
        logits = torch.cat([self.logits(part) for part in self.data["test_pixels"].split(500)])
        return (logits.argmax(1) == self.data["test_labels"]).float().mean().item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--graphs", action="store_true", help="replay each step as a CUDA graph")
    parser.add_argument("--repeats", type=int, default=4, help="the first also tunes cuDNN")
    options = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    with np.load(options.file) as file:
        wanted = [key for key in file if key.startswith(("pixels", "test_", "draws/"))]
        data = {key: torch.from_numpy(file[key]).cuda() for key in wanted}
    all_steps, batch_size = data["draws/indices"].shape

    for _ in range(options.repeats):
        training = Training(data)
        step = training.as_graph().replay if options.graphs else training.step
        steps = all_steps - training.done.item()
        started = time.monotonic()
        for _ in range(steps):
            step()
        torch.cuda.synchronize()
        seconds = time.monotonic() - started
        speed = steps * batch_size / seconds
        print(f"{seconds:.2f} s, {speed:,.0f} images/s, accuracy {training.accuracy():.2%}")


if __name__ == "__main__":
    main()
