"""Keeps workers that share a machine off the network.

TensorFlow's server runs any graph that it is sent, and listens on every interface, whatever
address TF_CONFIG gives it. It has no setting for that, so we tie its socket to loopback.
"""

import os
import socket
from contextlib import suppress
from pathlib import Path


def confine_to_loopback(port: int) -> None:
    """Makes this process's socket on `port` deaf to other machines."""
    for entry in Path("/proc/self/fd").iterdir():
        if not entry.is_socket():
            continue
        # Other threads close descriptors meanwhile, and Linux before 5.7 lets only root do this.
        with suppress(OSError), socket.socket(fileno=os.dup(int(entry.name))) as found:
            listens = found.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
            if listens and found.getsockname()[1:2] == (port,):
                found.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
