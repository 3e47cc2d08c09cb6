"""Our protobuf definitions are a part of TensorFlow Serving's own."""

import pytest
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2 as theirs

from pixelgate.components.serving.remote import predict_pb2 as ours


def assert_is_part_of(part, whole):
    for field in part.fields:
        original = whole.fields_by_name[field.name]
        assert (field.number, field.type) == (original.number, original.type), field.full_name
        if field.message_type:
            assert_is_part_of(field.message_type, original.message_type)


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        (ours.PredictRequest, theirs.PredictRequest),
        (ours.PredictResponse, theirs.PredictResponse),
        (ours.Example, tf.train.Example),
    ],
)
def test_each_field_has_the_number_and_the_type_of_the_original(part, whole):
    assert_is_part_of(part.DESCRIPTOR, whole.DESCRIPTOR)
