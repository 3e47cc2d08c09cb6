import grpc
import numpy as np
import pytest
import tensorflow as tf
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest, ModelVersionStatus
from tensorflow_serving.apis.predict_pb2 import PredictRequest

from tests.serving.servers import FILES, IMAGES, MAX_BYTES
from tests.support import CLASSES, encode

pytestmark = pytest.mark.slow

MODEL = {"name": "classifier"}


def test_predict_answers_in_typed_fields_and_names_the_version(server, expected):
    response = server.predict(FILES)
    assert response.model_spec.version.value == 1
    assert response.outputs["label"].string_val == expected["label"].tolist()
    np.testing.assert_allclose(response.outputs["confidence"].float_val, expected["confidence"])


def test_pixels_and_the_output_filter(server, expected):
    request = PredictRequest(
        model_spec={**MODEL, "signature_name": "pixels"},
        inputs={"pixels": tf.make_tensor_proto(IMAGES[..., None])},
        output_filter=["probabilities"],
    )
    [probabilities] = server.predictions.Predict(request).outputs.values()
    np.testing.assert_allclose(tf.make_ndarray(probabilities), expected["probabilities"], atol=1e-6)


def test_classify(server, expected):
    request = ClassificationRequest(model_spec={**MODEL, "signature_name": "classify"})
    for file in FILES:
        example = request.input.example_list.examples.add()
        example.features.feature["image/encoded"].bytes_list.value.append(file)
    rows = server.predictions.Classify(request).result.classifications
    assert [entry.label for entry in rows[0].classes] == sorted(CLASSES)
    scores = [[entry.score for entry in row.classes] for row in rows]
    np.testing.assert_allclose(scores, expected["probabilities"], atol=1e-6)


def test_status_and_metadata(server):
    [status] = server.models.GetModelStatus(
        GetModelStatusRequest(model_spec=MODEL)
    ).model_version_status
    assert (status.version, status.state) == (1, ModelVersionStatus.AVAILABLE)
    request = GetModelMetadataRequest(model_spec=MODEL, metadata_field=["signature_def"])
    signatures = SignatureDefMap()
    server.predictions.GetModelMetadata(request).metadata["signature_def"].Unpack(signatures)
    assert {"serving_default", "pixels", "classify"} <= set(signatures.signature_def)


@pytest.mark.parametrize(
    ("files", "spec", "code", "message"),
    [
        (FILES, {"name": "other"}, "NOT_FOUND", "Latest(other)"),
        (FILES, {"version": {"value": 7}}, "NOT_FOUND", "Specific(classifier, 7)"),
        (FILES, {"signature_name": "nope"}, "FAILED_PRECONDITION", '"nope" not found'),
        (FILES, {"signature_name": "pixels"}, "INVALID_ARGUMENT", "Expected the inputs"),
        ([], {}, "INVALID_ARGUMENT", "empty"),
        (FILES[0], {}, "INVALID_ARGUMENT", "must have the shape"),
        ([b"hello"], {}, "INVALID_ARGUMENT", "not a JPEG, PNG, GIF or BMP"),
        ([encode(np.zeros((8100, 8100), bool))], {}, "INVALID_ARGUMENT", "64 megapixels"),
        ([bytes(MAX_BYTES)], {}, "RESOURCE_EXHAUSTED", "larger than max"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_its_cause_and_the_server_carries_on(server, files, spec, code, message):
    with pytest.raises(grpc.RpcError) as raised:
        server.predict(files, **spec)
    assert raised.value.code().name == code
    assert message in raised.value.details()
    assert len(server.predict(FILES).outputs["label"].string_val) == len(FILES)


def test_a_few_bytes_cannot_ask_for_a_huge_tensor(server):
    request = PredictRequest(
        model_spec={**MODEL, "signature_name": "pixels"},
        inputs={"pixels": tf.make_tensor_proto(0, tf.uint8, [1, 9000, 9000, 3])},
    )
    with pytest.raises(grpc.RpcError, match="at most 2 MB"):
        server.predictions.Predict(request)
