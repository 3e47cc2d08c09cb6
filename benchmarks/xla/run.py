"""Trains to the end through an exported XLA program on JAX's device, and scores the test images.

python -m benchmarks.xla.run NPZ
"""

import argparse
import time
from pathlib import Path

import jax
import jax.extend
import numpy as np
from jax.extend.backend import get_backend, get_compile_options
from jaxlib._jax import DeviceList


class Exported:
    def __init__(self, file: Path) -> None:
        self.arrays = dict(np.load(file))
        self._draws = self._all_under("draws/")
        self.steps, self.batch_size = self._draws[0].shape
        self._pixels = jax.device_put(self.arrays["pixels"])
        self._trainer, self._scorer = self._compile("trainer"), self._compile("scorer")

    def train(self, steps: int) -> tuple[list[jax.Array], np.ndarray]:
        """From the first weights. Gives the state that it ends with, and each step's loss."""
        state = jax.device_put(self._all_under("state/"))
        in_program, losses = int(self.arrays["steps_in_program"]), []
        for first in range(0, steps, in_program):
            rows, count = np.arange(first, first + in_program), min(in_program, steps - first)
            draws = [each.take(rows, axis=0, mode="clip") for each in self._draws]
            inputs = [self._pixels, *jax.device_put([*draws, np.array([0, count])])]
            outputs = self._trainer.execute([*inputs, *state])
            for output, argument in self.arrays["feedback"].tolist():
                state[argument - len(inputs)] = outputs[output]
            losses.append(np.asarray(outputs[0])[:count, 0])
        return state, np.concatenate(losses)

    def accuracy(self, state: list[jax.Array]) -> float:
        weights = [state[place] for place in self.arrays["scorer_state"]]
        pixels, labels = self.arrays["test_pixels"], self.arrays["test_labels"]
        size, logits = int(self.arrays["scored_at_once"]), []
        for first in range(0, len(pixels), size):
            batch = pixels.take(range(first, first + size), axis=0, mode="clip")
            logits.append(self._scorer.execute([jax.device_put(batch), *weights])[0])
        return float(np.mean(np.concatenate(logits)[: len(labels)].argmax(1) == labels))

    def _all_under(self, prefix: str) -> list[np.ndarray]:
        return [value for key, value in self.arrays.items() if key.startswith(prefix)]

    def _compile(self, name: str):
        module = jax.extend.mlir.hlo_to_stablehlo(self.arrays[name].tobytes())
        devices = DeviceList((jax.devices()[0],))
        return get_backend().compile_and_load(module, devices, get_compile_options(1, 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", True)  # Or the step counter would be cut to 32 bits.

    started = time.monotonic()
    exported = Exported(options.file)
    on_cpu = exported.arrays["losses"]
    _, here = exported.train(len(on_cpu))
    print(f"{jax.devices()[0].device_kind}, {exported.arrays['precision']}")
    print(f"Loading and compiling: {time.monotonic() - started:.1f} s")
    print(f"First losses here:    {here.round(4)}\nTensorFlow, on a CPU: {on_cpu.round(4)}")
    for _ in range(options.repeats):
        started = time.monotonic()
        state, _ = exported.train(exported.steps)
        seconds = time.monotonic() - started
        speed = exported.steps * exported.batch_size / seconds
        print(f"{seconds:.2f} s, {speed:,.0f} images/s, accuracy {exported.accuracy(state):.2%}")


if __name__ == "__main__":
    main()
