"""Everything that follows the five steps, for every runner."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pixelgate.pipeline.config import Config
from pixelgate.pipeline.result import RunResult, collect_result
from pixelgate.pipeline.workdir import Workdir

if TYPE_CHECKING:
    from pixelgate.pipeline.launch import FinishedStep


def finish_run(steps: Mapping[str, "FinishedStep"], workdir: Workdir, config: Config) -> RunResult:
    return collect_result(steps, workdir)
