"""Plays a node: runs the pods that the real Job controller makes, as local processes."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

from kubernetes import client, config

from tests.kubernetes import free_ports


class Kubelet:
    def __init__(self, kubeconfig, namespace):
        self._api = client.CoreV1Api(config.new_client_from_config(str(kubeconfig)))
        self._namespace, self._processes, self._ports = namespace, {}, {}
        self.seen = []
        self.commands = {}
        """By a worker's index, a command to run in place of its own. None never starts."""

    def pods(self):
        return self._api.list_namespaced_pod(self._namespace).items

    @contextmanager
    def running(self):
        stop, errors = threading.Event(), []

        def work():
            try:
                while not stop.wait(0.2):
                    for pod in self.pods():
                        self._reconcile(pod)
            except Exception as error:
                errors.append(error)

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield self
        finally:
            stop.set()
            thread.join()
            for process in self._processes.values():
                process.kill()
                process.wait()
            assert not errors

    def _reconcile(self, pod):
        process = self._processes.get(pod.metadata.uid)
        if pod.status.phase in ("Succeeded", "Failed"):
            return
        if pod.metadata.deletion_timestamp:
            if process:
                process.kill()
            self._report(pod, "Failed")
        elif not process:
            self._start(pod)
        elif process.poll() is not None:
            self._report(pod, "Failed" if process.returncode else "Succeeded")

    def _start(self, pod):
        [container] = pod.spec.containers
        index = int(pod.metadata.annotations["batch.kubernetes.io/job-completion-index"])
        assert "JOB_COMPLETION_INDEX" in [variable.name for variable in container.env]
        python, flag, module, job_file, *addresses = container.command
        # What the cluster's DNS needs, to give this pod the name that its peers call it by.
        service = self._api.read_namespaced_service(pod.spec.subdomain, self._namespace).spec
        assert addresses[index].split(":")[0] == f"{pod.spec.hostname}.{pod.spec.subdomain}"
        assert service.cluster_ip == "None"
        assert service.selector.items() <= pod.metadata.labels.items()
        assert python == "python3"

        job = pod.metadata.owner_references[0].uid
        ports = self._ports.setdefault(job, free_ports(len(addresses)))
        own = [sys.executable, flag, module, job_file, *(f"127.0.0.1:{port}" for port in ports)]
        if command := self.commands.get(index, own):
            env = os.environ | {"JOB_COMPLETION_INDEX": str(index)}
            self._processes[pod.metadata.uid] = subprocess.Popen(command, env=env)
            self.seen.append(pod)
            self._report(pod, "Running")

    def _report(self, pod, phase):
        with suppress(client.ApiException):  # It has just gone.
            self._api.patch_namespaced_pod_status(
                pod.metadata.name, self._namespace, {"status": {"phase": phase}}
            )
