"""The memory of an idle `pixelgate serve`, while one model is published again and again."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import urllib3

_ROWS = 10


def wait_until_served(rest: str, number: int) -> None:
    url = f"{rest}/v1/models/classifier/versions/{number}"
    while b"AVAILABLE" not in urllib3.request("GET", url).data:
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", type=Path, help="the folder of a published version")
    parser.add_argument("--switches", type=int, default=200)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as workdir:
        base = Path(workdir, "serving/classifier")
        shutil.copytree(arguments.version, base / "1")
        flags = ["--workdir", workdir, "--port=0", "--rest-port=0", "--json"]
        command = [sys.executable, "-m", "pixelgate", "serve", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                rest = json.loads(server.stdout.readline())["rest"]
                print("| Switches | Resident memory, without libraries |\n|---|---|")
                for switch in range(1, arguments.switches + 1):
                    (base / str(switch)).rename(base / str(switch + 1))
                    wait_until_served(rest, switch + 1)
                    if switch % max(1, arguments.switches // _ROWS) == 0:
                        time.sleep(2)  # The old version is freed after the new one answers.
                        memory = psutil.Process(server.pid).memory_info()
                        # Pages of libraries come and go as the kernel likes, and would hide a leak.
                        own = memory.rss - memory.shared
                        print(f"| {switch} | {own / 1e6:.0f} MB |", flush=True)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
