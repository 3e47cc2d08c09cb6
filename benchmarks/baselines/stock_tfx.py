"""The reference CNN for one epoch on stock TFX components. Its time is T.

python -m benchmarks.baselines.stock_tfx TFRECORD_DIR WORKDIR
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ["TF_USE_LEGACY_KERAS"] = "1"  # What TFMA and tf.Transform's layer are written for.

import tensorflow as tf
import tensorflow_model_analysis as tfma
import tensorflow_transform as tft
import tf_keras as keras
from tfx import v1 as tfx
from tfx_bsl.public import tfxio

from benchmarks.baselines.tuner import untuned

MODULE = "benchmarks.baselines.stock_tfx"
BATCH_SIZE = 256


def preprocessing_fn(inputs: dict) -> dict:
    images = tf.map_fn(
        lambda file: tf.io.decode_png(file[0], channels=1),
        inputs["image"],
        fn_output_signature=tf.uint8,
    )
    pixels = tf.reshape(tf.cast(images, tf.float32), [-1, 28, 28, 1])
    return {"pixels": tft.scale_to_0_1(pixels), "target": inputs["label"]}


def run_fn(args: tfx.components.FnArgs) -> None:
    transform = tft.TFTransformOutput(args.transform_output)

    def dataset(files: list[str]) -> tf.data.Dataset:
        options = tfxio.TensorFlowDatasetOptions(BATCH_SIZE, label_key="target", num_epochs=1)
        schema = transform.transformed_metadata.schema
        return untuned(args.data_accessor.tf_dataset_factory(files, options, schema))

    model = keras.Sequential(
        [
            keras.Input((28, 28, 1), name="pixels"),
            keras.layers.Conv2D(32, 3, activation="relu"),
            keras.layers.Conv2D(64, 3, activation="relu"),
            keras.layers.MaxPooling2D(),
            keras.layers.Dropout(0.25),
            keras.layers.Flatten(),
            keras.layers.Dense(128, activation="relu"),
            keras.layers.Dropout(0.5),
            keras.layers.Dense(10, activation="softmax"),
        ]
    )
    model.compile("adam", "sparse_categorical_crossentropy", ["accuracy"])
    started = time.monotonic()
    model.fit(dataset(args.train_files), validation_data=dataset(args.eval_files), verbose=0)
    print(json.dumps({"fit_seconds": time.monotonic() - started}))
    model.transform_layer = transform.transform_features_layer()

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "examples")])
    def serve(examples: tf.Tensor) -> tf.Tensor:
        features = tf.io.parse_example(examples, transform.raw_feature_spec())
        return model(model.transform_layer(features)["pixels"])

    model.save(args.serving_model_dir, save_format="tf", signatures={"serving_default": serve})


def main(data: str, workdir: str) -> None:
    splits = [tfx.proto.Input.Split(name=name, pattern=f"{name}/*") for name in ("train", "eval")]
    example_gen = tfx.components.ImportExampleGen(data, input_config=tfx.proto.Input(splits=splits))
    examples = example_gen.outputs["examples"]
    statistics = tfx.components.StatisticsGen(examples)
    schema = tfx.components.SchemaGen(statistics.outputs["statistics"])
    transform = tfx.components.Transform(
        examples, schema.outputs["schema"], preprocessing_fn=f"{MODULE}.preprocessing_fn"
    )
    trainer = tfx.components.Trainer(
        examples=transform.outputs["transformed_examples"],
        transform_graph=transform.outputs["transform_graph"],
        run_fn=f"{MODULE}.run_fn",
    )
    floor = tfma.MetricThreshold(value_threshold={"lower_bound": {"value": 0.5}})
    accuracy = tfma.MetricConfig(class_name="SparseCategoricalAccuracy", threshold=floor)
    evaluator = tfx.components.Evaluator(
        examples,
        trainer.outputs["model"],
        eval_config=tfma.EvalConfig(
            model_specs=[tfma.ModelSpec(signature_name="serving_default", label_key="label")],
            slicing_specs=[tfma.SlicingSpec()],
            metrics_specs=[tfma.MetricsSpec(metrics=[accuracy])],
        ),
    )
    pusher = tfx.components.Pusher(
        trainer.outputs["model"],
        evaluator.outputs["blessing"],
        push_destination=tfx.proto.PushDestination(
            filesystem={"base_directory": f"{workdir}/serving"}
        ),
    )
    pipeline = tfx.dsl.Pipeline(
        "stock",
        f"{workdir}/artifacts",
        components=[example_gen, statistics, schema, transform, trainer, evaluator, pusher],
        metadata_connection_config=tfx.orchestration.metadata.sqlite_metadata_connection_config(
            f"{workdir}/metadata.sqlite"
        ),
        # Spares Beam a download of Prism, and TFX the build of an sdist in every step.
        beam_pipeline_args=["--runner=FnApiRunner", "--sdk_container_image=unused"],
    )
    tfx.orchestration.LocalDagRunner().run(pipeline)
    if not any(Path(workdir).glob("serving/*/saved_model.pb")):
        sys.exit("Nothing was published.")


if __name__ == "__main__":
    main(*sys.argv[1:])
