"""This process's place in the cluster that TF_CONFIG describes."""

import json
import os

from pixelgate.components.common.errors import InputError


def in_cluster() -> bool:
    return bool(os.environ.get("TF_CONFIG"))


def worker_index() -> int:
    """The chief is 0: the task of that type or, if there is none, the first worker."""
    if not in_cluster():
        return 0
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        tasks = [
            (kind, index)
            for kind in ("chief", "worker")
            for index in range(len(config["cluster"].get(kind, [])))
        ]
        return tasks.index((config["task"]["type"], int(config["task"]["index"])))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            "TF_CONFIG must be JSON with a `cluster` of chief and worker addresses, "
            "and a `task` whose type and index name one of them."
        ) from None


def loopback_port() -> int | None:
    """This worker's port, if the whole cluster is on this machine's loopback."""
    cluster = json.loads(os.environ["TF_CONFIG"])["cluster"]
    addresses = [*cluster.get("chief", []), *cluster.get("worker", [])]
    hosts, ports = zip(*(address.rsplit(":", 1) for address in addresses), strict=True)
    return int(ports[worker_index()]) if set(hosts) <= {"127.0.0.1", "localhost", "[::1]"} else None


def is_chief() -> bool:
    """Whether this process is the one that writes."""
    return worker_index() == 0
