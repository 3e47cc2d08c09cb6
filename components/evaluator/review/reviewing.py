"""Sets today's data beside the served version's ledger, and asks the served model about it."""

from contextlib import closing
from functools import partial

import numpy as np

from pixelgate.components.artifacts.examples import PIXELS, DataSummary, read_rows
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.common.arrays import NOWHERE
from pixelgate.components.common.digests import digest
from pixelgate.components.common.progress import advance
from pixelgate.components.common.splits import TRAIN
from pixelgate.components.common.wording import count, listed, natural_order
from pixelgate.components.evaluator.evaluation import DataReport
from pixelgate.components.evaluator.ledger_entries import kept_features
from pixelgate.components.evaluator.objections import Objection, Review
from pixelgate.components.evaluator.renames import current_names
from pixelgate.components.evaluator.review.accidents import Inquiry
from pixelgate.components.evaluator.review.classes import class_objections
from pixelgate.components.evaluator.review.labellings import Labellings
from pixelgate.components.evaluator.setting import Setting
from pixelgate.components.learning.features import fixed_features
from pixelgate.components.learning.served_head import head_probabilities
from pixelgate.components.model.card import ModelCard
from pixelgate.components.model.info import TRAINED_ON_FILE
from pixelgate.components.model.session import SessionModel
from pixelgate.components.registry.ledger import Ledger
from pixelgate.components.registry.versions import Version, served_version


def review_data(setting: Setting) -> Review:
    data, table = DataSummary.read(setting.examples_dir), ImageTable.read(setting.examples_dir)
    served = served_version(setting.serving_dir)
    summary, objections = "nothing is served yet", list[Objection]()
    if served and not served.is_intact():  # The gate says so, once there is a model to replace it.
        summary = f"version {served.number} cannot be asked"
    elif served and ModelCard.read(served.path).data_fingerprint == data.fingerprint:
        summary = f"the data is that of version {served.number}"
    elif served:
        summary, objections = _against(served, table, setting)

    # Tied to the served version too, so that a code left in a file cannot undo a rollback.
    code = digest(data.fingerprint, served and served.number)[:8]
    return Review(
        name=setting.name,
        served_version=served.number if served else None,
        summary=summary,
        objections=objections,
        override_code=code,
        confirmed=bool(objections) and (setting.options.override or "").startswith(code),
        classes=sorted(set(table.labels), key=natural_order),
        data=DataReport.of(data),
    )


def _against(served: Version, table: ImageTable, setting: Setting) -> tuple[str, list[Objection]]:
    card, options = ModelCard.read(served.path), setting.options
    ledger = Ledger.of_version(setting.ledger_dir, served)
    before = ledger.table if ledger else _still_trained_on(served, table, card)
    names = current_names(card.classes, before, table, options.renamed_classes)
    present = set(table.labels)
    names = {
        old: new
        for old, new in names.items()
        if new in present or old not in options.removed_classes
    }
    images = Labellings.between(before, table, names)
    position = {old: images.classes.index(new) for old, new in names.items()}
    answers = _ask(served, card, position, images, setting)

    per_class = card.scores.per_class if card.scores else []
    errors = {
        position[each.name]: (round(each.test_images * (1 - (each.recall or 0))), each.test_images)
        for each in per_class
        if each.name in position
    }
    inquiry = Inquiry(
        images, served.number, answers, errors, partial(_features, images, ledger, setting)
    )
    objections = list(class_objections(images, names, answers, options))
    if not (objections or ledger):
        objections = _without_a_ledger(card, position, inquiry, table)
    return _summary(images, served), objections or inquiry.objections()


def _still_trained_on(served: Version, table: ImageTable, card: ModelCard) -> ImageTable:
    """What stands in for a lost ledger. Its labels are today's, since no others are on record."""
    trained = np.isin(table.ids, np.load(served.path / TRAINED_ON_FILE))
    return table.take(np.flatnonzero(trained & np.isin(table.labels, card.classes)))


def _without_a_ledger(
    card: ModelCard, position: dict[str, int], inquiry: Inquiry, table: ImageTable
) -> list[Objection]:
    """Lost images and changed labels do not show in the stand-in, but the card tells of them."""
    images, changed = inquiry.labellings, []
    in_train = images.is_there & (table.splits[images.rows_now] == TRAIN)
    asked = inquiry.served_answers != NOWHERE
    trained, tested = images.count(in_train), images.count(asked)
    right = images.count(inquiry.served_answers == images.labels)
    for before in card.scores.per_class if card.scores else []:
        label = position.get(before.name)
        if label is None:
            continue
        if trained[label] < before.train_images / 2:
            were = count(before.train_images, "training image")
            changed.append(f"{before.name!r} has {trained[label]:,} of its {were}")
        elif tested[label] >= 4 and right[label] < tested[label] * (before.recall or 0) / 4:
            score = f"{right[label]:,} of {count(tested[label], 'image')}"
            changed.append(f"version {inquiry.version} gets {score} in {before.name!r} right")
    if not changed:
        return []
    finding = f"A class is not what it was: {listed(changed)}."
    advice = "Restore what is missing, and check the folders' names."
    return [Objection(name="A class has changed", finding=finding, advice=advice)]


def _ask(
    served: Version,
    card: ModelCard,
    position: dict[str, int],
    images: Labellings,
    setting: Setting,
) -> np.ndarray:
    """The served model's class for each row that is new or is in a new class; else NOWHERE."""
    answers = np.full(len(images), NOWHERE)
    asked = np.flatnonzero(images.is_there & (images.is_new | ~images.is_of_known_class))
    if not (len(asked) and position):
        return answers
    classes = np.array([position.get(name, NOWHERE) for name in card.classes])
    probabilities = _probabilities(served, images.rows_now[asked], setting)
    answers[asked] = classes[np.where(classes == NOWHERE, -1, probabilities).argmax(1)]
    return answers


def _probabilities(served: Version, rows: np.ndarray, setting: Setting) -> np.ndarray:
    by_head = head_probabilities(served.path, setting.examples_dir, setting.store_dir, rows)
    if by_head is not None:
        return by_head
    parts = []
    with closing(SessionModel(served.path)) as model:
        for batch in read_rows(setting.examples_dir, [PIXELS], rows):
            parts.append(model.run("pixels", {"pixels": batch[PIXELS]})["probabilities"])
            advance("Reviewing new images", sum(map(len, parts)), len(rows))
    return np.concatenate(parts)


def _features(
    images: Labellings, ledger: Ledger | None, setting: Setting, rows: np.ndarray
) -> np.ndarray:
    """Today's for the pictures that are there, and the ledger's for those that are gone."""
    rows_now = images.rows_of_pictures[rows]
    is_there = rows_now != NOWHERE
    wanted, order = np.unique(np.append(rows_now[is_there], 0), return_inverse=True)
    today = fixed_features(setting.examples_dir, setting.store_dir, wanted)
    features = np.full((len(rows), today.values.shape[1]), np.nan, np.float32)
    features[is_there] = today.values[order[:-1]]
    if ledger:
        features[~is_there] = kept_features(ledger, images.pictures[rows[~is_there]], today)
    return features


def _summary(images: Labellings, served: Version) -> str:
    changes = {"new": images.is_new, "relabelled": images.is_relabelled, "gone": images.is_gone}
    told = [f"{rows.sum():,} {what}" for what, rows in changes.items() if rows.any()]
    return f"{', '.join(told) or 'no picture new or changed'} since version {served.number}"
