"""Holds to a rollback: the same recipe on the same data would bring the same fault back."""

import numpy as np

from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.evaluator.evaluation import Check
from pixelgate.components.evaluator.review.labellings import Labellings
from pixelgate.components.evaluator.setting import Setting
from pixelgate.components.model.info import ModelInfo
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import withdrawn_models

# Taking out more than this share of what a version brought may have taken out the cause.
_A_REPAIR = 0.1


def rollback_objection(model: ModelInfo, today: ImageTable, setting: Setting) -> Check | None:
    withdrawn = withdrawn_models(setting.serving_dir)
    if same := withdrawn.get(model.model_id):
        return _objection(f"This is the model of version {same.version}")
    served = Ledger.of_served(setting.ledger_dir, setting.serving_dir)
    for model_id, earlier in withdrawn.items():
        if earlier.is_repeated_by(model):
            return _objection(f"This model has the data and options of version {earlier.version}")
        ledger = Ledger.of_model(setting.ledger_dir, model_id)
        if not (earlier.recipe == model.recipe and ledger and served):
            continue
        if _adds_and_repairs_nothing(today, ledger.table, served.table):
            return _objection(
                f"But for a few deletions, this model has the data and options of version "
                f"{earlier.version}"
            )
    return None


def _adds_and_repairs_nothing(
    today: ImageTable, rolled_back: ImageTable, served: ImageTable
) -> bool:
    since = _changes(rolled_back, today)
    if not since.was_there.all():
        return False
    then = _changes(served, rolled_back)
    brought = rolled_back.pictures[then.rows_now[~then.was_there]]
    taken_out = np.isin(brought, since.pictures[~since.is_there])
    return bool(taken_out.sum() <= _A_REPAIR * len(brought))


def _changes(before: ImageTable, now: ImageTable) -> Labellings:
    return Labellings.between(before, now, {name: name for name in set(before.labels)})


def _objection(subject: str) -> Check:
    return Check(name="Not rolled back", passed=False, finding=f"{subject}, which was rolled back.")
