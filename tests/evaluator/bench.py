"""The real Evaluator, on SavedModels that look their answers up in a table."""

import numpy as np
import tensorflow as tf

from pixelgate.components.artifacts import examples
from pixelgate.components.common.splits import TEST
from pixelgate.components.evaluator.options import GateOptions
from pixelgate.components.evaluator.report import write_report, write_thumbnails
from pixelgate.components.evaluator.scoring import Scorer
from pixelgate.components.evaluator.verdict import evaluate
from pixelgate.components.model.info import TRAINED_ON_FILE
from pixelgate.components.registry.publish import publish, serving_lock
from pixelgate.components.registry.versions import file_names, withdrawn_models
from tests.pusher.folders import SHAPE, write_info


class Bench:
    def __init__(self, root):
        self.root, self.serving = root, root / "serving"
        self._models = 0

    def label(self, labels, train_images=None):
        """Writes the test split. An image is known by its position; None leaves one out."""
        self.labels = list(labels)
        self.classes = sorted(set(filter(None, labels)))
        folder = examples.split_dir(self.root, TEST)
        folder.mkdir(parents=True, exist_ok=True)
        with tf.io.TFRecordWriter(str(folder / "data")) as writer:
            for row, label in enumerate(labels):
                if label:
                    features = {
                        examples.NAME: f"{label}/{row}.png".encode(),
                        examples.LABEL: label.encode(),
                        examples.PIXELS: bytes([row % 256]) * SHAPE.size,
                        examples.ENCODED: b"%d" % row,
                    }
                    example = tf.train.Example()
                    example.features.feature[examples.ID].int64_list.value.append(row)
                    for key, value in features.items():
                        example.features.feature[key].bytes_list.value.append(value)
                    writer.write(example.SerializeToString())
        counts = {
            "train": dict.fromkeys(self.classes, 800) | (train_images or {}),
            "validation": {},
            "test": {name: self.labels.count(name) for name in self.classes},
        }
        examples.DataSummary(fingerprint="f" * 32, shape=SHAPE, counts=counts).write(self.root)
        return self

    def model(self, wrong=(), answers=None, classes=None, trained_on=(), refuses=None):
        """Right except on the rows `wrong`, and the {row: class} of `answers`. The label is
        always its second choice."""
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

        self._models += 1
        folder = self.root / f"model-{self._models}"
        tf.saved_model.save(tf.Module(), str(folder), look_up)
        write_info(folder, folder.name, classes)
        np.save(folder / TRAINED_ON_FILE, np.array(trained_on, np.int64))
        return folder

    def judge(self, model, **options):
        self._scorer = Scorer(self.root, self.root / "scores")
        evaluation, self._blessing = evaluate(
            "test", model, self._scorer, self.serving, GateOptions(**options)
        )
        return evaluation

    def push(self, model, **options):
        evaluation = self.judge(model, **options)
        assert evaluation.blessed, evaluation.reason
        with serving_lock(self.serving):
            publish(
                model,
                file_names(model),
                self.serving,
                anchor=self._blessing.anchor,
                withdrawn=withdrawn_models(self.serving),
                prepare=self._blessing.card.write,
            )
        return evaluation

    def report(self, model, **options):
        evaluation = self.judge(model, **options)
        write_thumbnails(self.root, self._scorer.pixels(evaluation.rows_shown))
        write_report(self.root, evaluation, thumbnails_from=self.root)
        return evaluation.report(self.root)
