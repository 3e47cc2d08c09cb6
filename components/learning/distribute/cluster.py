"""This process's place in the cluster that TF_CONFIG describes."""

import json
import os

from pixelgate.components.common.errors import InputError

_LOOPBACK = {"127.0.0.1", "localhost", "[::1]"}


def in_cluster() -> bool:
    return bool(os.environ.get("TF_CONFIG"))


def worker_index() -> int:
    """The chief is 0: the task of that type or, if there is none, the first worker."""
    return _cluster()[1] if in_cluster() else 0


def is_chief() -> bool:
    """Whether this process is the one that writes."""
    return worker_index() == 0


def loopback_port() -> int | None:
    """This worker's port, if the whole cluster is on this machine's loopback."""
    addresses, index = _cluster()
    hosts, ports = zip(*(address.rsplit(":", 1) for address in addresses), strict=True)
    return int(ports[index]) if set(hosts) <= _LOOPBACK else None


def _cluster() -> tuple[list[str], int]:
    """Every worker's address, and which of them is ours."""
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        addresses = {
            (kind, index): address
            for kind in ("chief", "worker")
            for index, address in enumerate(config["cluster"].get(kind, []))
        }
        task = config["task"]["type"], int(config["task"]["index"])
        return list(addresses.values()), list(addresses).index(task)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            "TF_CONFIG must be JSON with a `cluster` of chief and worker addresses, "
            "and a `task` whose type and index name one of them."
        ) from None
