"""A real Kubernetes API server on loopback, with RBAC, admission and Jobs, but no nodes.

A test module gets the fixture with `from tests.kubernetes import cluster  # noqa: F401`.
"""

import secrets
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

MANIFESTS = Path(__file__).parents[1] / "manifests"


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"{', '.join(missing)} not on PATH; see .ci/setup/kubernetes.sh")


def render(folder):
    """The YAML text of a kustomization."""
    require("kustomize")
    done = subprocess.run(["kustomize", "build", folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


class Cluster(NamedTuple):
    kubeconfig: Path
    """An administrator's. Pass `--as` to kubectl to act as a service account."""

    def kubectl(self, *arguments, input=None, check=True):
        own = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.kubeconfig.parent}/cache"]
        done = subprocess.run(
            ["kubectl", *own, *map(str, arguments)],
            input=input,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def controllers(self):
        """Runs those that give a Job its pods, and take them away with it."""
        require("kube-controller-manager")
        command = [
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            "--controllers=job,garbagecollector,serviceaccount",
            "--leader-elect=false",
            "--secure-port=0",
        ]
        return running(command, self.kubeconfig.parent)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require("etcd", "kube-apiserver", "kubectl", "openssl")
    root = tmp_path_factory.mktemp("kubernetes")
    store_port, peer_port, api_port = free_ports(3)
    store, peer = f"http://127.0.0.1:{store_port}", f"http://127.0.0.1:{peer_port}"
    token = secrets.token_hex()
    (root / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", root / "accounts.key", "2048"], check=True)
    etcd = [
        "etcd",
        f"--data-dir={root}/etcd",
        f"--listen-client-urls={store}",
        f"--advertise-client-urls={store}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]
    api_server = [
        "kube-apiserver",
        f"--etcd-servers={store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={api_port}",
        f"--cert-dir={root}",
        f"--token-auth-file={root}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--service-account-issuer=pixelgate-tests",
        f"--service-account-key-file={root}/accounts.key",
        f"--service-account-signing-key-file={root}/accounts.key",
    ]
    cluster = Cluster(_write_kubeconfig(root, api_port, token))
    with running(etcd, root), running(api_server, root) as process:
        deadline = time.monotonic() + 180
        while cluster.kubectl("get", "--raw=/readyz", check=False).returncode:
            log = (root / "kube-apiserver.log").read_text()
            assert process.poll() is None and time.monotonic() < deadline, log[-3000:]
            time.sleep(0.5)
        yield cluster


def _write_kubeconfig(root, port, token):
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "test",
    }
    path = root / "kubeconfig"
    path.write_text(yaml.safe_dump(config))
    return path


def free_ports(number):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(number)]
        return [listener.getsockname()[1] for listener in held]


@contextmanager
def running(command, root):
    with (
        (root / f"{command[0]}.log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
