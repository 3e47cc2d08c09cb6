"""Reports to MLflow from a thread, so that a server that is slow or down never holds training.

MLflow's own asynchronous logging creates the run in the caller's thread, and at exit waits
without limit for a server that is down.
"""

import importlib.util
import os
import queue
import re
import threading
import time
from typing import Any, NamedTuple

from pixelgate.components.common.errors import InputError
from pixelgate.components.common.progress import log

_SECONDS_TO_FINISH = 15
_MOST_RECORDS_IN_CALL = 300  # MLflow takes 1,000 metrics in a call.


class _Record(NamedTuple):
    milliseconds: int
    step: int
    values: dict[str, float]


class _Ending(NamedTuple):
    status: str


def refuse_password(uri: str | None) -> None:
    """TFX stores a step's options as they are, and MLflow prints its URI."""
    if re.match(r"[^/]*//[^/]*:[^/]*@", uri or ""):
        raise InputError(
            "tracking.mlflow_uri holds a password, which would be stored in the workdir. "
            "Set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD instead."
        )


class MlflowRun:
    def __init__(self, uri: str, experiment: str, name: str, parameters: dict[str, Any]) -> None:
        if importlib.util.find_spec("mlflow") is None:
            raise InputError(
                "tracking.mlflow_uri needs MLflow: install pixelgate's `mlflow` extra."
            )
        # Otherwise its client also reports to MLflow's makers.
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        self._uri, self._experiment = uri, experiment
        self._name, self._parameters = name, parameters
        self._records: queue.Queue[_Record | _Ending] = queue.Queue()
        self._thread = threading.Thread(target=self._report_or_warn, daemon=True)

    def __enter__(self) -> "MlflowRun":
        self._thread.start()
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        self._records.put(_Ending("FAILED" if error_type else "FINISHED"))
        self._thread.join(_SECONDS_TO_FINISH)
        if self._thread.is_alive():
            log.warning("MLflow is not answering, so its record of this run is incomplete.")

    def log(self, step: int, values: dict[str, float]) -> None:
        self._records.put(_Record(int(time.time() * 1000), step, values))

    def _report_or_warn(self) -> None:
        try:
            self._report()
        except Exception as error:  # Whatever the tracker's trouble is, training goes on.
            cause = type(error).__name__  # The message may hold a credential.
            log.warning("MLflow failed (%s), so its record of this run is incomplete.", cause)

    def _report(self) -> None:
        from mlflow import MlflowClient
        from mlflow.entities import Metric, Param

        client = MlflowClient(self._uri)
        found = client.get_experiment_by_name(self._experiment)
        experiment = found.experiment_id if found else client.create_experiment(self._experiment)
        # A resumed run carries on where its first attempt stopped.
        earlier = client.search_runs([experiment], f"attributes.run_name = '{self._name}'")
        run = earlier[0] if earlier else client.create_run(experiment, run_name=self._name)
        parameters = [Param(key, str(value)) for key, value in self._parameters.items()]
        client.log_batch(run.info.run_id, params=parameters)
        while True:
            records = [self._records.get()]
            while not self._records.empty() and len(records) < _MOST_RECORDS_IN_CALL:
                records.append(self._records.get())
            metrics = [
                Metric(name, float(value), record.milliseconds, record.step)
                for record in records
                if isinstance(record, _Record)
                for name, value in record.values.items()
            ]
            client.log_batch(run.info.run_id, metrics)
            if isinstance(records[-1], _Ending):
                client.set_terminated(run.info.run_id, records[-1].status)
                return
