"""Sends the pipeline to Kubeflow, as one run or as a schedule."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from pixelgate.components.common.digests import digest
from pixelgate.components.common.progress import log
from pixelgate.pipeline.kubeflow.client import Client, UnavailableError
from pixelgate.pipeline.kubeflow.cron import Cron
from pixelgate.pipeline.kubeflow.pods import VERDICT
from pixelgate.pipeline.kubeflow.settings import Settings

POLL_SECONDS = 5.0

_PAGE_SIZE = 100
_MOST_FAILED_POLLS = 12
_ENDED = {"SUCCEEDED", "SKIPPED", "FAILED", "CANCELED"}

Change = Literal["created", "replaced", "enabled", "unchanged"]


class Uploaded:
    """A pipeline as a version named by its content, with an experiment of the same name."""

    def __init__(self, client: Client, settings: Settings, pipeline: str) -> None:
        self._client, self._name = client, settings.pipeline_name
        self._service_account = settings.config.kubeflow.service_account
        self._experiment_id = client.create_experiment(self._name).experiment_id
        with tempfile.TemporaryDirectory() as folder:
            package = Path(folder, "pipeline.yaml")
            package.write_bytes(pipeline.encode())
            self._version = self._upload(str(package), f"{self._name}-{digest(pipeline)[:12]}")

    def submit(self) -> str:
        """Starts a run, and returns its id."""
        return self._client.run_pipeline(**self._job()).run_id

    def schedule(self, cron: Cron) -> tuple[Change, str]:
        """Leaves one schedule enabled, and returns its id. Kubeflow has no call to update one."""
        client = self._client
        listed = _every(
            client.list_recurring_runs, "recurring_runs", experiment_id=self._experiment_id
        )
        existing = [schedule for schedule in listed if schedule.display_name == self._name]
        enabled = {schedule.recurring_run_id for schedule in existing if schedule.mode == "ENABLE"}
        existing.sort(key=lambda schedule: schedule.recurring_run_id not in enabled)
        kept = next((schedule for schedule in existing if self._matches(schedule, cron)), None)
        old = [schedule.recurring_run_id for schedule in existing if schedule is not kept]
        was_enabled = kept is not None and kept.recurring_run_id in enabled
        change: Change = "unchanged" if was_enabled else "enabled"
        if not existing:
            change = "created"
        elif kept is None or enabled.intersection(old):
            change = "replaced"

        # In this order two are never enabled, and a refusal of the new one leaves the old running.
        kept = kept or client.create_recurring_run(
            **self._job(),
            cron_expression=cron.for_kubeflow,
            max_concurrency=1,
            no_catchup=True,
            enabled=False,
        )
        for schedule_id in old:
            client.disable_recurring_run(schedule_id)
        if not was_enabled:
            client.enable_recurring_run(kept.recurring_run_id)
        self._delete_idle(old)
        if self._service_account not in (None, kept.service_account):
            log.warning(
                "Scheduled runs will use the account %s, not %s: Kubeflow heeds "
                "kubeflow.service_account in a schedule only from 2.17.",
                kept.service_account,
                self._service_account,
            )
        return change, kept.recurring_run_id

    def _delete_idle(self, schedule_ids: list[str]) -> None:
        """A schedule owns its runs, so deleting it would kill one that is training."""
        if not schedule_ids:
            return
        runs = _every(self._client.list_runs, "runs", experiment_id=self._experiment_id)
        busy = {run.recurring_run_id for run in runs if run.state not in _ENDED}
        for schedule_id in schedule_ids:
            if schedule_id in busy:
                log.info("The old schedule stays, disabled, since a run of it has not ended.")
            else:
                self._client.delete_recurring_run(schedule_id)

    def _upload(self, package: str, version_name: str) -> Any:
        client, namespace = self._client, self._client.get_user_namespace()
        pipelines = _every(client.list_pipelines, "pipelines", namespace=namespace)
        pipeline = _named(self._name, pipelines) or client.upload_pipeline(
            package, self._name, namespace=namespace
        )
        versions = _every(
            client.list_pipeline_versions, "pipeline_versions", pipeline_id=pipeline.pipeline_id
        )
        return _named(version_name, versions) or client.upload_pipeline_version(
            package, version_name, pipeline_id=pipeline.pipeline_id
        )

    def _job(self) -> dict[str, str | None]:
        """With no account unless one is configured: from 2.18, Kubeflow refuses most."""
        return {
            "job_name": self._name,
            "experiment_id": self._experiment_id,
            "pipeline_id": self._version.pipeline_id,
            "version_id": self._version.pipeline_version_id,
            "service_account": self._service_account,
        }

    def _matches(self, schedule: Any, cron: Cron) -> bool:
        """The version covers the account, since it holds the whole configuration."""
        reference, trigger = schedule.pipeline_version_reference, schedule.trigger
        return bool(
            reference
            and reference.pipeline_version_id == self._version.pipeline_version_id
            and trigger
            and trigger.cron_schedule
            and trigger.cron_schedule.cron == cron.for_kubeflow
            and str(schedule.max_concurrency) == "1"
            and schedule.no_catchup
        )


def wait(client: Client, run_id: str) -> str:
    """Returns `succeeded`, `rejected`, `failed`, `canceled` or `skipped`."""
    state, failed_polls = None, 0
    while True:
        try:
            run, failed_polls = client.get_run(run_id), 0
        except UnavailableError:  # A restart of the server is not the end of the run.
            failed_polls += 1
            if failed_polls > _MOST_FAILED_POLLS:
                raise
        else:
            if run.state in _ENDED:
                break
            if run.state and run.state != state:
                state = run.state
                log.info("The run is %s.", state.lower())
        time.sleep(POLL_SECONDS)
    if run.error and run.error.message:
        log.warning("%s", run.error.message)
    tasks = (run.run_details and run.run_details.task_details) or []
    rejected = any(task.display_name == VERDICT and task.state == "FAILED" for task in tasks)
    return "rejected" if rejected else run.state.lower()


def _every(list_page: Callable, field: str, **filters: str) -> Iterator[Any]:
    token = ""
    while True:
        page = list_page(page_token=token, page_size=_PAGE_SIZE, **filters)
        yield from getattr(page, field) or []
        if not (token := page.next_page_token):
            return


def _named(name: str, items: Iterator[Any]) -> Any:
    return next((item for item in items if item.display_name == name), None)
