from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import ClassVar, cast

import numpy as np
from tfx.dsl.components.base.base_component import BaseComponent
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.types import Artifact, BaseChannel, ComponentSpec, standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from pixelgate.components.artifacts.step import (
    StepExecutor,
    UncachedDriver,
    output_channels,
    output_parameters,
)
from pixelgate.components.common.errors import PixelgateError
from pixelgate.components.common.progress import StepReport
from pixelgate.components.conversion.convert import add_formats
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.info import ModelInfo, saved_model_dir
from pixelgate.components.model.options import Format
from pixelgate.components.model.session import SessionModel
from pixelgate.components.model.warmup import replay_warmup, write_warmup
from pixelgate.components.pusher import STEP
from pixelgate.components.registry.blessing import LEDGER_FOLDER, Blessing
from pixelgate.components.registry.ledger_folders import install_ledger
from pixelgate.components.registry.publish import publish, serving_lock
from pixelgate.components.registry.versions import file_names, served_version, withdrawn_models


class Spec(ComponentSpec):
    PARAMETERS: ClassVar = {
        "serving_dir": ExecutionParameter(str),
        "ledger_dir": ExecutionParameter(str, optional=True),
        "formats": ExecutionParameter(str, optional=True),
        "margin": ExecutionParameter(str, optional=True),
    }
    INPUTS: ClassVar = {
        "model": ChannelParameter(standard_artifacts.Model),
        "model_blessing": ChannelParameter(standard_artifacts.ModelBlessing),
    }
    OUTPUTS: ClassVar = output_parameters(STEP)


class Executor(StepExecutor):
    def run(
        self,
        *,
        model: Artifact,
        model_blessing: Artifact,
        pushed_model: Artifact,
        serving_dir: str,
        ledger_dir: str = "",
        formats: str = "",
        margin: str = "",
    ) -> StepReport:
        model_dir, base = saved_model_dir(model.uri), Path(serving_dir)
        model_id = ModelInfo.read(model_dir).model_id
        blessing = Blessing.read(Path(model_blessing.uri))
        ledger = Path(model_blessing.uri, LEDGER_FOLDER)

        def keep_ledger() -> None:
            if ledger_dir and ledger.is_dir():
                install_ledger(ledger, Path(ledger_dir), model_id)

        def prepare(staged: Path) -> None:
            _complete_and_test(blessing, staged)
            if formats:
                kinds = cast(list[Format], formats.split())
                test_images = ledger if ledger.is_dir() else None
                add_formats(staged, kinds, test_images, float(margin) if margin else None)

        with serving_lock(base):
            served = served_version(base)
            if served and served.holds(model_id):
                keep_ledger()  # The version has none if the Evaluator wrote one.
                outcome, summary = "unchanged", f"version {served.number} is this model already"
                pushed_model.set_string_custom_property(
                    "reason", f"This model is served already, as version {served.number}."
                )
            elif not model_blessing.get_int_custom_property("blessed"):
                outcome, summary = "rejected", "nothing published"
            elif blessing and blessing.served_version != (served and served.number):
                outcome, summary = "rejected", "nothing published"
                pushed_model.set_string_custom_property(
                    "reason",
                    "The served version changed after this model was tested. "
                    "Run again to test it against the one that is served now.",
                )
            else:
                keep_ledger()
                version = publish(
                    model_dir,
                    file_names(model_dir),
                    base,
                    anchor=blessing.anchor if blessing else model_id,
                    withdrawn=withdrawn_models(base),
                    prepare=prepare,
                )
                outcome, summary = "pushed", f"published version {version.number}"
                pushed_model.set_string_custom_property("pushed_version", str(version.number))
                pushed_model.set_string_custom_property("pushed_destination", str(version.path))
        pushed_model.set_int_custom_property("pushed", int(outcome == "pushed"))
        pushed_model.set_string_custom_property("outcome", outcome)
        return StepReport(summary=summary)


def _complete_and_test(blessing: Blessing | None, staged: Path) -> None:
    """Adds the card and the warm-up, then loads the copy and replays that, as Serving will."""
    info = ModelInfo.read(staged)
    (blessing.card if blessing else ModelCard.of(info)).write(staged)
    write_warmup(staged, info.shape)
    with closing(SessionModel(staged)) as model:
        answers = dict(replay_warmup(model, staged))
    expected = np.array(blessing.warmup_answers) if blessing else answers["serving_default"]
    for signature, found in answers.items():
        # Loose enough for an Evaluator that ran on another kind of processor.
        if found.shape != expected.shape or not np.allclose(found, expected, 0.02, 1e-5):
            raise PixelgateError(
                f"The copy to be published answers differently, through its `{signature}` "
                "signature, from the model that was tested. What is served has not changed."
            )


class Pusher(BaseComponent):
    """Publishes a blessed model as the next version in `serving_dir`, unless it is served.

    In `ledger_dir` it keeps what each version was accepted with, for the gate to judge by.
    `formats` are put in the version, unless they lose more accuracy than `margin`.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = ExecutorClassSpec(Executor)
    DRIVER_CLASS = UncachedDriver

    def __init__(
        self,
        model: BaseChannel,
        model_blessing: BaseChannel,
        *,
        serving_dir: Path,
        ledger_dir: Path | None = None,
        formats: Sequence[Format] = (),
        margin: float | None = None,
    ) -> None:
        super().__init__(
            Spec(
                model=model,
                model_blessing=model_blessing,
                serving_dir=str(serving_dir),
                ledger_dir=ledger_dir and str(ledger_dir),
                formats=" ".join(formats) or None,
                margin=None if margin is None else str(margin),
                **output_channels(STEP),
            )
        )
