"""Runs exported training steps on JAX's device: compares the losses with the CPU's, and times them.

python -m benchmarks.xla.run NPZ...
"""

import sys
import time
from pathlib import Path

import jax
import jax.extend
import numpy as np
from jax.extend.backend import get_backend, get_compile_options
from jaxlib._jax import DeviceList

TIMED_STEPS = 500


def run(file: Path) -> None:
    exported = dict(np.load(file))
    parts, state = ([exported[k] for k in exported if k.startswith(p)] for p in ("batch", "state"))
    batches, state = jax.device_put([list(map(list, zip(*parts, strict=True))), state])
    module = jax.extend.mlir.hlo_to_stablehlo(exported["program"].tobytes())
    device = jax.devices()[0]
    program = get_backend().compile_and_load(
        module, DeviceList((device,)), get_compile_options(1, 1)
    )

    def step(number: int) -> jax.Array:
        outputs = program.execute([*batches[number % len(batches)], *state])
        for output, argument in feedback:
            state[argument - len(parts)] = outputs[output]
        return outputs[0]

    feedback, expected = exported["feedback"].tolist(), exported["losses"]
    losses = np.array([step(number)[0] for number in range(len(batches))])
    started = time.monotonic()
    [step(number) for number in range(TIMED_STEPS)][-1].block_until_ready()
    seconds = (time.monotonic() - started) / TIMED_STEPS
    compared = " | ".join(f"{losses[n]:.5f}, {expected[n]:.5f}" for n in (0, -1))
    speed = f"{seconds * 1000:.2f} | {parts[0].shape[1] / seconds:,.0f}"
    print(f"| {file.stem} | {device.device_kind} | {compared} | {speed} |")


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)  # Or the step counter would be cut to 32 bits.
    print("| Step | Device | First loss: here, CPU | Last loss: here, CPU | ms | Images/s |")
    print("|---|---|---|---|---|---|")
    for name in sys.argv[1:]:
        run(Path(name))
