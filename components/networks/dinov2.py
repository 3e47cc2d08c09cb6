"""DINOv2-small with registers (Oquab et al., 2023; Darcet et al., 2024), frozen or fine-tuned."""

from functools import cache

import keras
from keras import KerasTensor, layers

from pixelgate.components.artifacts.split_images import Images
from pixelgate.components.common.digests import file_digest
from pixelgate.components.images.shape import ImageShape
from pixelgate.components.model.embedding import FEATURES_LAYER
from pixelgate.components.networks.defaults import Defaults
from pixelgate.components.networks.kernel_head import kernel_head
from pixelgate.components.networks.network import Network, Preprocess, dropout
from pixelgate.components.networks.options import DINOV2, ModelOptions, Readout
from pixelgate.components.networks.precision import computing_in
from pixelgate.components.networks.pretrained import as_in_imagenet, fit_linear_head
from pixelgate.components.networks.transformer import NORM_EPSILON, Block, Resample, Summary, Tokens
from pixelgate.components.networks.weights import NoWeightsError, reading_weights, weights_file

REPOSITORY = "timm/vit_small_patch14_reg4_dinov2.lvd142m"
REVISION = "c04b5193082a8d5b0c4856c7937384a48136c5de"

PATCH, WIDTH, BLOCKS = 14, 384, 12
TUNED_BLOCKS = 3
FULL_READOUT: Readout = "three-blocks"
READOUT_WIDTHS: dict[Readout, int] = {
    "class-token": WIDTH,
    "last-block": 2 * WIDTH,
    "three-blocks": 6 * WIDTH,
}
"""Each readout is the start of the next, so one pass over an image gives all three."""

_TUNING = Defaults(
    images_seen=10_000,
    epochs=(1, 4),
    batch_size=32,
    learning_rate=1e-4,
    label_smoothing=0.1,
    shift=0.0625,
    suits_bfloat16=True,
)


def usual_resolution(shape: ImageShape) -> int:
    return 112 if shape.is_small else 168


def embedding(inputs: KerasTensor, resolution: int, readout: Readout) -> KerasTensor:
    """`inputs` are pixels between 0 and 1. Mixed precision applies only inside the blocks."""
    _, height, width, _ = inputs.shape
    patches_per_pixel = resolution / (height * width) ** 0.5 / PATCH
    rows, columns = (max(1, round(side * patches_per_pixel)) for side in (height, width))
    arithmetic = keras.config.dtype_policy().compute_dtype
    with computing_in("float32"):
        x = as_in_imagenet(Resample(rows * PATCH, columns * PATCH)(inputs))
        x = Tokens(name="tokens")(layers.Conv2D(WIDTH, PATCH, PATCH, name="patches")(x))
        after_block = {}
        for index in range(BLOCKS):
            x = after_block[index + 1] = Block(arithmetic, name=f"blocks.{index}")(x)

        norm = layers.LayerNormalization(epsilon=NORM_EPSILON, name="norm")
        if readout != "three-blocks":
            return Summary(class_token_only=readout == "class-token")(norm(x))
        summary = Summary(class_token_only=False)
        return layers.Concatenate()([summary(norm(after_block[block])) for block in (12, 9, 6)])


def load_backbone(model: keras.Model, weights: str | None) -> None:
    """`weights` is the value of `model.weights`."""
    with reading_weights(*_source(weights)) as tensors:
        kernel = tensors["patch_embed.proj.weight"].transpose(2, 3, 1, 0)
        model.get_layer("patches").set_weights([kernel, tensors["patch_embed.proj.bias"]])
        model.get_layer("norm").set_weights([tensors["norm.weight"], tensors["norm.bias"]])
        for layer in model.layers:
            if isinstance(layer, Tokens | Block):
                layer.load(tensors)


def weights_id(weights: str | None) -> str:
    return file_digest(weights_file(weights)) if weights else REVISION


@cache  # Several steps ask, and a hub that is out of reach is slow to say so.
def has_weights() -> bool:
    """Whether the pinned weights are cached, or could be downloaded just now."""
    try:
        weights_file(REPOSITORY, REVISION)
    except NoWeightsError:
        return False
    return True


def _source(weights: str | None) -> tuple[str, str | None]:
    return (weights, None) if weights else (REPOSITORY, REVISION)


def _usual(shape: ImageShape) -> dict[str, object]:
    return {"resolution": usual_resolution(shape), "readout": FULL_READOUT}


def _embedding_for(inputs: KerasTensor, options: ModelOptions) -> KerasTensor:
    assert options.resolution and options.readout, "Network.create fills these in"
    return embedding(inputs, options.resolution, options.readout)


def _build_frozen(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    inputs = keras.Input(shape)
    return keras.Model(inputs, kernel_head(_embedding_for(inputs, options), classes))


def _build_tuned(shape: ImageShape, classes: int, options: ModelOptions) -> keras.Model:
    inputs = keras.Input(shape)
    features = layers.Identity(name=FEATURES_LAYER)(_embedding_for(inputs, options))
    model = keras.Model(inputs, layers.Dense(classes, name="head")(dropout(0, options)(features)))
    frozen_blocks = range(BLOCKS - (options.tuned_stages or 0))
    for name in ["patches", "tokens", "norm", *(f"blocks.{index}" for index in frozen_blocks)]:
        model.get_layer(name).trainable = False
    return model


def _prepare_tuning(
    model: keras.Model, images: Images, preprocess: Preprocess, options: ModelOptions
) -> None:
    load_backbone(model, options.weights)
    fit_linear_head(model, images, preprocess)


FROZEN = Network(
    DINOV2,
    _build_frozen,
    "unit",
    reads=("weights", "tuned_stages", "resolution", "readout", "ridge"),
    automatic=lambda shape: _usual(shape) | {"ridge": 0.1},
)
TUNED = Network(
    DINOV2,
    _build_tuned,
    "unit",
    _TUNING,
    _prepare_tuning,
    reads=("weights", "tuned_stages", "resolution", "readout", "dropout"),
    automatic=lambda shape: _usual(shape) | {"tuned_stages": TUNED_BLOCKS},
)
