"""Plays the Training Operator: runs a TFJob's own command as local processes, with TF_CONFIG."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

from kubernetes import client, config


class Operator:
    def __init__(self, kubeconfig, namespace):
        self._api = client.CustomObjectsApi(config.new_client_from_config(str(kubeconfig)))
        self._place = ("kubeflow.org", "v1", namespace, "tfjobs")
        self._processes, self._deadline = [], 0
        self.seen = []
        self.script = []
        """For each job in turn, a command to run in place of its own."""

    def jobs(self):
        return self._api.list_namespaced_custom_object(*self._place)["items"]

    @contextmanager
    def running(self):
        stop = threading.Event()

        def work():
            while not stop.wait(0.1):
                self.reconcile()

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            self._kill()
            self.reconcile()

    def reconcile(self):
        for job in self.jobs():
            name = job["metadata"]["name"]
            if "deletionTimestamp" in job["metadata"]:  # The garbage collector's part.
                self._kill()
                released = {"metadata": {"finalizers": None}}
                self._api.patch_namespaced_custom_object(*self._place, name, released)
            elif "status" not in job:
                self._start(job)
                self._report(name, "Running", f"TFJob {name} is running.")
            elif any(process.poll() for process in self._processes):
                self._report(name, "Failed", "1 Worker replica(s) failed.")
            elif time.monotonic() > self._deadline:
                self._report(name, "Failed", "The workers hang.")
            elif self._processes and self._processes[0].poll() == 0:
                self._report(name, "Succeeded", f"TFJob {name} successfully completed.")

    def _start(self, job):
        self.seen.append(job)
        self._deadline = time.monotonic() + 240
        workers = job["spec"]["tfReplicaSpecs"]["Worker"]
        [container] = workers["template"]["spec"]["containers"]
        assert (container["name"], container["command"][0]) == ("tensorflow", "python3")
        command = self.script.pop(0) if self.script else [sys.executable, *container["command"][1:]]
        with ExitStack() as stack:
            held = [
                stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                for _ in range(workers["replicas"])
            ]
            cluster = {"worker": [f"127.0.0.1:{free.getsockname()[1]}" for free in held]}
        for index in range(workers["replicas"]):
            task = {"type": "worker", "index": index}
            tf_config = json.dumps({"cluster": cluster, "task": task, "environment": "cloud"})
            env = os.environ | {"TF_CONFIG": tf_config}
            self._processes.append(subprocess.Popen(command, env=env))

    def _report(self, name, kind, message):
        status = {"conditions": [{"type": kind, "status": "True", "message": message}]}
        self._api.patch_namespaced_custom_object_status(*self._place, name, {"status": status})

    def _kill(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()
