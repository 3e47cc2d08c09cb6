import base64
import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tests.fuzzing import damaged, fuzz
from tests.serving.servers import FILES, IMAGES, MAX_BYTES, b64
from tests.support import CLASSES, encode

pytestmark = pytest.mark.slow

PREDICT, CLASSIFY = "classifier:predict", "classifier:classify"
ENCODED = list(map(b64, FILES))
GOOD = {"instances": ENCODED[:1]}
HUGE = b64(encode(np.zeros((8100, 8100), bool)))


def assert_answers(columns, expected):
    assert columns["label"] == expected["label"].astype(str).tolist()
    for key in "confidence", "probabilities":
        np.testing.assert_allclose(columns[key], expected[key], atol=1e-6)


@pytest.mark.parametrize(
    "body",
    [
        {"instances": ENCODED},
        {"instances": [{"image_bytes": file} for file in ENCODED]},
        {"instances": [{"b64": base64.encodebytes(file).decode()} for file in FILES]},
        {"instances": IMAGES[..., None].tolist(), "signature_name": "pixels"},
    ],
)
def test_rows_get_rows(server, expected, body):
    status, answer = server.http("classifier/versions/1:predict", body)
    assert status == 200
    assert_answers({key: [row[key] for row in answer["predictions"]] for key in expected}, expected)


@pytest.mark.parametrize("inputs", [ENCODED, {"image_bytes": ENCODED}])
def test_columns_get_columns(server, expected, inputs):
    assert_answers(server.http(PREDICT, {"inputs": inputs})[1]["outputs"], expected)


def test_classify_scores_every_class(server, expected):
    examples = [{"image/encoded": file} for file in ENCODED]
    body = {"signature_name": "classify", "context": {"camera": 3}, "examples": examples}
    results = np.array(server.http(CLASSIFY, body)[1]["results"])
    assert (results[..., 0] == sorted(CLASSES)).all()
    np.testing.assert_allclose(results[..., 1].astype(float), expected["probabilities"], atol=1e-6)


def test_status_and_metadata(server):
    fine = {"error_code": "OK", "error_message": ""}
    versions = [{"version": "1", "state": "AVAILABLE", "status": fine}]
    assert server.http("classifier") == (200, {"model_version_status": versions})
    _, answer = server.http("classifier/metadata")
    assert answer["model_spec"] == {"name": "classifier", "signature_name": "", "version": "1"}
    signatures = answer["metadata"]["signature_def"]["signature_def"]
    assert signatures["serving_default"]["inputs"]["image_bytes"]["dtype"] == "DT_STRING"


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("other:predict", GOOD, 404, "Latest(other)"),
        ("other", None, 404, "any versions of model other"),
        ("classifier/versions/7:predict", GOOD, 404, "Specific(classifier, 7)"),
        ("classifier/versions/7", None, 404, "version 7"),
        ("classifier/labels/stable:predict", GOOD, 400, "label: stable"),
        ("classifier:guess", GOOD, 400, "Malformed request"),
        (PREDICT, {**GOOD, "signature_name": "nope"}, 400, "classify, pixels, serving_default"),
        (PREDICT, '{"instances": [', 400, "JSON Parse error"),
        (PREDICT, "[" * 100_000, 400, "JSON Parse error"),
        (PREDICT, {**GOOD, "inputs": ENCODED}, 400, "exactly one"),
        (PREDICT, {"instances": [{"b64": "n*t"}]}, 400, "base64"),
        (PREDICT, {"instances": []}, 400, "empty"),
        (PREDICT, {"inputs": []}, 400, "empty"),
        (PREDICT, {"inputs": {"image": ENCODED}}, 400, "image_bytes"),
        (PREDICT, {"instances": [b64(b"hello")]}, 400, "not a JPEG, PNG, GIF or BMP"),
        (PREDICT, {"instances": [HUGE]}, 400, "larger than 64 megapixels"),
        (PREDICT, {"instances": [b64(bytes(MAX_BYTES))]}, 413, "at most 2 MB"),
        (PREDICT, {"instances": [""] * 100_001}, 413, "at most 100,000 images"),
        (PREDICT, {"inputs": [[[[0.5]]]], "signature_name": "pixels"}, 400, "0 to 255"),
        (PREDICT, {"inputs": [[[[256]]]], "signature_name": "pixels"}, 400, "0 to 255"),
        (PREDICT, {"inputs": [[1]], "signature_name": "pixels"}, 400, "must have the shape"),
        (PREDICT, {"inputs": [[[[0] * 5]]], "signature_name": "pixels"}, 400, "1 to 4 channels"),
        (CLASSIFY, {"examples": [{"image/encoded": ENCODED[0]}]}, 400, 'to "classify"'),
        (PREDICT, {**GOOD, "signature_name": "classify"}, 400, "Could not parse example"),
        (CLASSIFY, {"examples": [{}], "signature_name": "classify"}, 400, "image/encoded"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_cause_and_the_server_carries_on(
    server, path, body, status, message
):
    got, answer = server.http(path, body)
    assert got == status
    assert message in answer["error"]
    assert server.http(PREDICT, GOOD)[0] == 200


def test_the_size_limit_holds_for_a_body_of_unstated_length(server):
    assert server.http(PREDICT, iter([bytes(MAX_BYTES)] * 2))[0] == 413
    compressed = {"headers": {"Content-Encoding": "gzip"}}
    assert server.http(PREDICT, gzip.compress(bytes(5 * MAX_BYTES)), **compressed)[0] == 413
    assert server.http(PREDICT, gzip.compress(json.dumps(GOOD).encode()), **compressed)[0] == 200


def pixels_body(pixels):
    return {"signature_name": "pixels", "inputs": pixels}


def nested_body(depth):
    return b'{"signature_name": "pixels", "inputs": %s1%s}' % (b"[" * depth, b"]" * depth)


files = damaged(*(encode(IMAGES[0], kind) for kind in ("PNG", "JPEG", "GIF", "BMP"))).map(b64)
values = st.recursive(
    files | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["b64", "image_bytes", "pixels", "image/encoded"]), inner)
    ),
    max_leaves=6,
)
signatures = st.sampled_from(["", "pixels", "classify", "__saved_model_init_op", 3])
bodies = st.one_of(
    st.fixed_dictionaries({"instances": st.lists(files, min_size=1, max_size=2)}),
    *(
        st.fixed_dictionaries(
            {key: values | st.lists(values, max_size=3), "signature_name": signatures},
            optional={"context": values},
        )
        for key in ("instances", "inputs", "examples")
    ),
    st.builds(pixels_body, st.recursive(st.integers(-1, 256), st.lists, max_leaves=12)),
    st.builds(
        pixels_body,
        arrays(np.uint8, array_shapes(min_dims=3, max_dims=5, min_side=0)).map(np.ndarray.tolist),
    ),
    st.sampled_from([3, 33, 65, 1000, 100_000]).map(nested_body),
    damaged(json.dumps(GOOD).encode()),
    st.binary(max_size=40),
)


@fuzz(500)
@given(bodies)
def test_any_body_is_answered_or_refused(server, body):
    path = CLASSIFY if isinstance(body, dict) and "examples" in body else PREDICT
    status, answer = server.http(path, body)
    assert (status, "error" in answer) in [(200, False), (400, True)], answer
