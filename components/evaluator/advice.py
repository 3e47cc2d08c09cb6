"""What the owner of a rejected model can safely do about it."""

import shlex

from pydantic import BaseModel

from pixelgate.components.common.wording import listed
from pixelgate.components.evaluator.evaluation import ChangedSetting, Evaluation, as_typed


class Advice(BaseModel):
    text: str
    command: str = ""
    """A command, or the flags to add to one, that the text leads up to."""

    def __str__(self) -> str:
        return f"{self.text} {self.command}".rstrip()


def advise(evaluation: Evaluation) -> list[Advice]:
    """The likeliest cause first: a setting touches every image, and a week's data only a few."""
    if evaluation.verdict != "rejected" or not evaluation.override_code:
        return []
    changes, source = evaluation.changes, evaluation.data.source
    check_labels = shlex.join(["pixelgate", "check", source, "--labels"]) if source else ""
    if changes is None:
        text = "Correct wrong labels, add images to the weakest classes, and run again."
        return [_with_audit(text, check_labels)]
    advice = []
    if changes.settings:
        advice.append(_go_back(changes.version, changes.settings))
    if changes.data:
        text = f"Check the images that changed since version {changes.version}, and run again."
        advice.append(_with_audit(text, check_labels))
    return advice or [Advice(text="Put right what the failed checks name, and run again.")]


def _with_audit(text: str, command: str) -> Advice:
    return Advice(text=f"{text} This lists doubtful labels:" if command else text, command=command)


def _go_back(version: int, settings: list[ChangedSetting]) -> Advice:
    text = f"Run again with the settings of version {version}."
    if added := [each.key for each in settings if each.served is None and each.is_option]:
        text += f" Leave out {listed(added, most=len(added))}."
    flags = [
        f"--set {shlex.quote(f'{each.key}={as_typed(each.served)}')}"
        for each in settings
        if each.served is not None and each.is_option
    ]
    return Advice(text=f"{text} Add:" if flags else text, command=" ".join(flags))
