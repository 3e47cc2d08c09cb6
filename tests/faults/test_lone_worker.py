import json
import socket

import pytest

from tests.support import QUICK, cli


@pytest.mark.faults
def test_a_worker_whose_chief_never_joins_gives_up(published):
    with socket.socket() as chief:  # Bound and deaf, so that the port is nobody else's.
        chief.bind(("127.0.0.1", 0))
        with socket.create_server(("127.0.0.1", 0)) as worker:
            addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in (chief, worker)]
        config = {"cluster": {"worker": addresses}, "task": {"type": "worker", "index": 1}}
        flags = [f"--set={setting}" for setting in (*QUICK, "train.join_seconds=2")]
        done = cli("run", "--data", published.data, *flags, env={"TF_CONFIG": json.dumps(config)})
    assert done.returncode == 1
    assert "The other workers did not join within train.join_seconds" in done.stderr
