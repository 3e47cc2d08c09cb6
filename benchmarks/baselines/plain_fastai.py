"""fastai's usual transfer learning, on EfficientNetV2-B0.

python -m benchmarks.baselines.plain_fastai CLASS_FOLDERS
"""

import json
import sys

from fastai.vision.all import ImageDataLoaders, Resize, accuracy, vision_learner


def main(folder: str) -> None:
    photos = ImageDataLoaders.from_folder(folder, valid_pct=0.1, seed=0, item_tfms=Resize(224))
    learner = vision_learner(photos, "tf_efficientnetv2_b0.in1k", metrics=accuracy)
    with learner.no_bar(), learner.no_logging():
        learner.fine_tune(3)
        _, right = learner.validate()
    print(json.dumps({"accuracy": right}))


if __name__ == "__main__":
    main(sys.argv[1])
