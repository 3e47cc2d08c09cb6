"""The shortest good script for photos: timm's DINOv2, frozen, and a logistic regression.

python -m benchmarks.baselines.plain_timm CLASS_FOLDERS
"""

import json
import sys
from pathlib import Path

import timm
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from torchvision.datasets import ImageFolder

SIDE = 168


def main(folder: str) -> None:
    name = "vit_small_patch14_reg4_dinov2.lvd142m"
    network = timm.create_model(name, pretrained=True, img_size=SIDE).eval()
    photos = ImageFolder(folder, timm.data.create_transform(SIDE, crop_pct=1))
    has_bfloat16 = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16):
        batches = torch.utils.data.DataLoader(photos, batch_size=8)
        features = torch.cat([network(pixels) for pixels, _ in batches]).float().numpy()
    x, x_test, y, y_test = train_test_split(features, photos.targets, test_size=0.1, random_state=0)
    head = LogisticRegression(max_iter=1000).fit(x, y)
    print(json.dumps({"accuracy": head.score(x_test, y_test)}))


if __name__ == "__main__":
    main(sys.argv[1])
