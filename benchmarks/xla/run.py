"""Runs exported blocks of steps on JAX's device: times them, and compares the losses.

python -m benchmarks.xla.run NPZ...
"""

import argparse
import time
from pathlib import Path

import jax
import jax.extend
import numpy as np
from jax.extend.backend import get_backend, get_compile_options
from jaxlib._jax import DeviceList


def run(file: Path, timed_blocks: int) -> None:
    exported = dict(np.load(file))
    arguments = jax.device_put([exported[key] for key in exported if key.startswith("argument")])
    module = jax.extend.mlir.hlo_to_stablehlo(exported["program"].tobytes())
    device = jax.devices()[0]
    program = get_backend().compile_and_load(
        module, DeviceList((device,)), get_compile_options(1, 1)
    )

    def block(steps: int) -> np.ndarray:
        """The losses of the first so many steps. The weights carry over to the next call."""
        arguments[exported["span_argument"]] = jax.device_put(np.array([0, steps]))
        outputs = program.execute(arguments)
        for output, argument in exported["feedback"].tolist():
            arguments[argument] = outputs[output]
        return np.asarray(outputs[0])[:steps, 0]

    expected, (steps, batch_size) = exported["losses"], exported["steps_and_batch"]
    losses = block(len(expected))
    started = time.monotonic()
    for _ in range(timed_blocks):
        block(steps)
    seconds = (time.monotonic() - started) / (timed_blocks * steps)
    compared = " | ".join(f"{losses[n]:.5f}, {expected[n]:.5f}" for n in (0, -1))
    speed = f"{seconds * 1000:.2f} | {batch_size / seconds:,.0f}"
    print(f"| {file.stem}, {exported['precision']} | {device.device_kind} | {compared} | {speed} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--blocks", type=int, default=8, help="how many to time")
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", True)  # Or the step counter would be cut to 32 bits.
    print("| Step | Device | First loss: here, CPU | Last loss: here, CPU | ms | Images/s |")
    print("|---|---|---|---|---|---|")
    for file in options.files:
        run(file, options.blocks)
