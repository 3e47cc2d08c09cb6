"""`predict`, `triage` and `serve`, beside a plain script and server around the same SavedModel.

python -m benchmarks.serving WORKDIR IMAGE_FOLDER [--images N] [--seconds S] [--turns N]
    [--request N] [--exported FILE ...]
"""

import argparse
import base64
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice, pairwise, product
from pathlib import Path

import grpc
import numpy as np
import urllib3

from benchmarks.processes import measure
from pixelgate.components.images.files import find_images
from pixelgate.components.registry.versions import served_version
from pixelgate.components.serving.remote.messages import predict_request
from pixelgate.pipeline.workdir.layout import Workdir

PLAIN = "benchmarks.baselines.plain_serving"
BATCH_SIZES = (1, 64)
CLIENTS = 4

Send = Callable[[], object]


@contextmanager
def running(*arguments: str | Path) -> Iterator[dict[str, str]]:
    """A server's addresses."""
    command = [sys.executable, "-m", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


def over_grpc(addresses: dict[str, str], name: str, files: list[bytes]) -> Send:
    channel = grpc.insecure_channel(addresses["grpc"])
    call = channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
    return partial(call, predict_request(name, files).SerializeToString())


def over_rest(addresses: dict[str, str], name: str, files: list[bytes]) -> Send:
    pool = urllib3.PoolManager(maxsize=CLIENTS)
    body = json.dumps({"inputs": [{"b64": base64.b64encode(file).decode()} for file in files]})

    def send() -> None:
        response = pool.request("POST", f"{addresses['rest']}/v1/models/{name}:predict", body=body)
        if response.status != 200:
            sys.exit(response.data.decode())

    return send


def latencies(send: Send, seconds: float) -> list[float]:
    times = [time.monotonic()]
    while times[-1] < times[0] + seconds:
        send()
        times.append(time.monotonic())
    return [end - start for start, end in pairwise(times)]


def milliseconds(send: Send, seconds: float) -> float:
    return 1000 * statistics.median(latencies(send, seconds))


def in_turns(figure: Callable[[Send], float], senders: list[Send], turns: int) -> np.ndarray:
    return np.median([list(map(figure, senders)) for _ in range(turns)], axis=0)


def requests_per_second(send: Send, seconds: float) -> float:
    with ThreadPoolExecutor(CLIENTS) as clients:
        runs = clients.map(latencies, [send] * CLIENTS, [seconds] * CLIENTS)
        return sum(1 / statistics.mean(run) for run in runs)


def compare_requests(
    servers: list[dict[str, str]], name: str, files: list[bytes], options: argparse.Namespace
) -> None:
    seconds, turns, sizes = options.seconds, options.turns, (1, options.request)
    print(f"| API | Batch | Median ms | Plain | Images/s, {CLIENTS} clients | Plain | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for (api, connect), size in product([("gRPC", over_grpc), ("REST", over_rest)], sizes):
        senders = [connect(server, name, list(islice(cycle(files), size))) for server in servers]
        for send in senders:
            send()
        delay, plain_delay = in_turns(partial(milliseconds, seconds=seconds), senders, turns)
        ours, plain = size * in_turns(partial(requests_per_second, seconds=seconds), senders, turns)
        times = f"{delay:,.1f} | {plain_delay:,.1f} | {ours:,.0f} | {plain:,.0f}"
        print(f"| {api} | {size} | {times} | {ours / plain:.2f} |")


def compare_predict(workdir: Workdir, server: str, folder: str, turns: int) -> float:
    """Returns the plain script's seconds at its best batch size."""
    quickest = math.inf
    for size in BATCH_SIZES:
        predict = ["pixelgate", "predict", folder, "--name", workdir.name, "--batch-size", size]
        commands = [
            [PLAIN, "predict", served_version(workdir.serving).path, folder, size],
            [*predict, "--json", "--workdir", workdir.root],
            [*predict, "--json", "--server", server],
        ]
        runs = [[measure("-m", *command) for command in commands] for _ in range(turns)]
        if any(labels(run.stdout) != labels(runs[0][0].stdout) for run in runs[0]):
            sys.exit("predict and the plain script disagree.")
        plain, local, remote = np.median([[run.seconds for run in turn] for turn in runs], axis=0)
        show_command("`predict --workdir`", size, local, plain)
        show_command("`predict --server`, to a running server", size, remote, plain)
        quickest = min(quickest, plain)
    return quickest


def compare_others(
    workdir: Workdir, exported: list[Path], folder: str, turns: int, plain: float
) -> None:
    """The plain script only classifies, so triage does more in its time."""

    def seconds(*command: object) -> float:
        return statistics.median(measure("-m", *command).seconds for _ in range(turns))

    triage = seconds("pixelgate", "triage", folder, "--workdir", workdir.root)
    show_command("`triage`", "", triage, plain)
    for file in exported:
        caller = seconds("benchmarks.callers", file, folder)
        show_command(f"`{file.name}`, by the caller in the docs", 1, caller, plain)


def show_command(name: str, size: int | str, seconds: float, plain: float) -> None:
    print(f"| {name} | {size} | {seconds:.1f} | {plain:.1f} | {plain / seconds:.2f} |")


def labels(lines: str) -> dict[str, str]:
    return {row["path"]: row["label"] for row in map(json.loads, lines.splitlines())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workdir", type=Path)
    parser.add_argument("folder", type=Path, help="JPEG or PNG files")
    parser.add_argument("--images", type=int, default=500, help="for the `predict` command")
    parser.add_argument("--seconds", type=float, default=1, help="for each measurement of a server")
    parser.add_argument("--request", type=int, default=64, help="images in a large request")
    parser.add_argument("--turns", type=int, default=3, help="each figure is their median")
    parser.add_argument("--exported", type=Path, nargs="*", default=[], help="ONNX or LiteRT files")
    arguments = parser.parse_args()

    workdir = Workdir.published(arguments.workdir)
    paths = [Path(path) for path in islice(find_images(arguments.folder), arguments.images)]
    serve = ["serve", "--workdir", workdir.root, "--port=0", "--rest-port=0", "--json"]
    with (
        tempfile.TemporaryDirectory() as folder,
        running("pixelgate", *serve) as ours,
        running(PLAIN, "serve", served_version(workdir.serving).path) as plain,
    ):
        files = [path.read_bytes() for path in paths]
        for number, file in enumerate(files):
            Path(folder, f"{number:07d}{paths[number].suffix}").write_bytes(file)
        compare_requests([ours, plain], workdir.name, files, arguments)
        print(f"\n| {len(files):,} files, whole process | Batch | Seconds | Plain script | Ratio |")
        print("|---|---|---|---|---|")
        quickest = compare_predict(workdir, ours["grpc"], folder, arguments.turns)
        compare_others(workdir, arguments.exported, folder, arguments.turns, quickest)


if __name__ == "__main__":
    main()
