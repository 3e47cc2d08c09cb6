"""Moments in a command that are the same in every run: the n-th file event of a stage."""

import json
import os
import signal
import sys
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

from pixelgate.components.common.progress import log

STEPS = ("ExampleGen", "Reviewer", "Transform", "Tuner", "Trainer", "Evaluator", "Pusher")
START, FINISH = "start", "finish"
"""Before the first step and after the last. Retention works in both."""


class Moment(NamedTuple):
    stage: str
    event: int


@contextmanager
def counting(root, file):
    """Writes to `file` how many events each stage had."""
    events = _watch(root, lambda moment: None)
    try:
        yield
    finally:
        file.write_text(json.dumps(events))


@contextmanager
def at(root, moment, action):
    _watch(root, lambda now: now == moment and action())
    yield


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def _watch(root, on_event):
    events, stage = Counter(), START

    def follow_steps(record):
        nonlocal stage
        stage = getattr(record, "started", stage)
        if stage == STEPS[-1] and hasattr(record, "finished"):
            stage = FINISH
        return True

    def count(event, arguments):
        # Not the opening of modules. A tree is removed by names that are relative to it.
        opens = event in ("open", "os.mkdir") and str(arguments[0]).startswith(str(root))
        if opens or event in ("os.rename", "os.remove", "os.rmdir", "native write"):
            events[stage] += 1
            on_event(Moment(stage, events[stage] - 1))

    log.addFilter(follow_steps)
    _audit_native_writes()
    sys.addaudithook(count)
    return events


def _audit_native_writes():
    """Python does not see what TensorFlow and ML Metadata write from C++."""
    import tensorflow as tf
    from ml_metadata import MetadataStore
    from tensorflow.python.lib.io import file_io

    def audited(function):
        def call(*arguments, **options):
            sys.audit("native write")
            return function(*arguments, **options)

        return call

    for owner, names in [
        (MetadataStore, ["put_execution", "put_contexts", "put_lineage_subgraph"]),
        (tf.io.gfile, ["makedirs", "rmtree", "copy"]),
        (tf.io.TFRecordWriter, ["close"]),
        (file_io, ["atomic_write_string_to_file", "recursive_create_dir", "rename"]),
    ]:
        for name in names:
            setattr(owner, name, audited(getattr(owner, name)))
