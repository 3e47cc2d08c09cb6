"""This process's place in the cluster that TF_CONFIG describes."""

import json
import os

from pixelgate.components.common.errors import InputError

_LOOPBACK = {"127.0.0.1", "localhost", "[::1]"}


def in_cluster() -> bool:
    return bool(os.environ.get("TF_CONFIG"))


def worker_index() -> int:
    """The chief is 0: the task of that type or, if there is none, the first worker."""
    if not in_cluster():
        return 0
    _, index = _cluster()
    return index


def is_chief() -> bool:
    """Whether this process is the one that writes."""
    return worker_index() == 0


def has_a_host_each() -> bool:
    addresses, _ = _cluster()
    return len(_hosts(addresses)) == len(addresses)


def loopback_port() -> int | None:
    """This worker's port, if the whole cluster is on this machine's loopback."""
    addresses, index = _cluster()
    if not _hosts(addresses) <= _LOOPBACK:
        return None
    return int(addresses[index].rpartition(":")[2])


def _hosts(addresses: list[str]) -> set[str]:
    return {address.rpartition(":")[0] for address in addresses}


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
