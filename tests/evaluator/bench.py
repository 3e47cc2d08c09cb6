"""The real Evaluator, on SavedModels that look their answers up in a table."""

import itertools
from collections import Counter

import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts import examples
from pixelgate.components.artifacts.image_table import ImageTable
from pixelgate.components.artifacts.looks import Looks
from pixelgate.components.common.digests import digest
from pixelgate.components.evaluator.evaluation import DataReport
from pixelgate.components.evaluator.ledger_entries import write_ledger
from pixelgate.components.evaluator.objections import Review
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.report import write_report
from pixelgate.components.evaluator.report.exhibits import illustrate
from pixelgate.components.evaluator.setting import Setting
from pixelgate.components.evaluator.verdict import judge
from pixelgate.components.model.held_out import HeldOut
from pixelgate.components.model.info import TRAINED_ON_FILE, saved_model_dir
from pixelgate.components.registry.ledger_folders import install_ledger
from pixelgate.components.registry.publish import publish, serving_lock
from pixelgate.components.registry.versions import file_names, withdrawn_models
from tests.pusher.folders import SHAPE, write_info


class Bench:
    def __init__(self, root):
        self.root, self.serving, self.ledgers = root, root / "serving", root / "ledgers"
        self._numbers = itertools.count(1)

    def label(self, labels, pictures=None, groups=None):
        """Writes Examples that are all in the test split. An image's id is its position, and
        None leaves one out."""
        self.labels = list(labels)
        self.classes = sorted(set(filter(None, labels)))
        self.examples = self.root / f"examples-{next(self._numbers)}"
        ids = np.array([row for row, label in enumerate(labels) if label])
        pictures = ids if pictures is None else np.array(pictures)[ids]
        table = ImageTable(
            ids=ids,
            pictures=pictures,
            groups=pictures if groups is None else np.array(groups)[ids],
            labels=np.array(labels, object)[ids],
            splits=np.full(len(ids), "test", object),
            names=np.array([f"{labels[row]}/{row}.png" for row in ids], object),
        )
        folder = examples.split_dir(self.examples, "test")
        folder.mkdir(parents=True)
        rows = ((bytes([row % 256]) * SHAPE.size, b"%d" % row) for row in ids.tolist())
        with tf.io.TFRecordWriter(str(folder / "data")) as writer:
            for record in examples.serialize([examples.PIXELS, examples.ENCODED], rows):
                writer.write(record)
        counts = {"train": {}, "validation": {}, "test": Counter(table.labels)}
        self._data = examples.DataSummary(
            fingerprint="f" * 32, source="/my photos", root="/my photos", shape=SHAPE, counts=counts
        )
        self._data.write(self.examples)
        table.write(self.examples)
        Looks.of(np.full((len(ids), *SHAPE), ids[:, None, None, None] % 256, np.uint8)).write(
            self.examples
        )
        return self

    def model(
        self,
        wrong=(),
        answers=None,
        classes=None,
        trained_on=(),
        refuses=None,
        recipe=None,
        held_out=None,
    ):
        """Right except on the rows `wrong`, and the {row: class} of `answers`. The label is
        always its second choice. `held_out` are the rows that it would get wrong, if held out."""
        classes = classes or self.classes
        table = np.full((len(self.labels), len(classes)), 0.01 / len(classes), np.float32)
        for row, label in enumerate(self.labels):
            right = classes.index(label) if label in classes else 0
            given = (right + (row in wrong)) % len(classes)
            table[row, right] += 0.04
            table[row, classes.index(answers[row]) if row in (answers or {}) else given] += 0.95

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
        def look_up(image_bytes):
            fits = tf.reduce_all(image_bytes != str(refuses))
            tf.debugging.Assert(fits, ["too large"])
            matches = tf.equal(image_bytes[:, None], tf.as_string(tf.range(len(table))))
            return {"probabilities": tf.gather(table, tf.argmax(matches, 1))}

        artifact = self.root / f"model-{next(self._numbers)}"
        folder = saved_model_dir(artifact)
        tf.saved_model.save(tf.Module(), str(folder), look_up)
        info = write_info(folder, digest(artifact.name), classes)
        info.model_copy(update={"recipe": recipe or {}}).write(folder)
        if held_out is not None:
            trained_on = np.arange(len(table))
            table[held_out] = np.roll(table[held_out], 1, axis=1)
            HeldOut(trained_on, table).write(artifact)
        np.save(folder / TRAINED_ON_FILE, np.array(trained_on, np.int64))
        return artifact

    def judge(self, model, **options):
        """As after a review that found nothing."""
        self._setting = Setting(
            "test", self.examples, self.serving, self.ledgers, self.root, GateOptions(**options)
        )
        review = Review(
            name="test",
            served_version=None,
            summary="",
            objections=[],
            override_code="",
            confirmed=False,
            classes=self.classes,
            data=DataReport.of(self._data),
        )
        evaluation, self._blessing, self._answers = judge(model, review, self._setting)
        return evaluation

    def push(self, model, **options):
        evaluation = self.judge(model, **options)
        assert evaluation.blessed, evaluation.reason
        ledger = self.root / f"ledger-{next(self._numbers)}"
        write_ledger(ledger, self.examples, self.root, self._answers)
        with serving_lock(self.serving):
            install_ledger(ledger, self.ledgers, self._blessing.card.model_id)
            publish(
                saved_model_dir(model),
                file_names(saved_model_dir(model)),
                self.serving,
                anchor=self._blessing.anchor,
                withdrawn=withdrawn_models(self.serving),
                prepare=self._blessing.card.write,
            )
        return evaluation

    def report(self, model, published_as=None, **options):
        evaluation = self.judge(model, **options)
        illustrate(evaluation, saved_model_dir(model), self._setting, self.root)
        write_report(
            self.root,
            evaluation,
            thumbnails_from=self.root,
            serving_dir=self.serving,
            published_as=published_as,
        )
        return evaluation.report(self.root)
