"""A small image classifier with a slow data set, as it is often first written.

Every time an image is used, the data set scales it up, denoises it and scales it down again. The
result is the same in every epoch, so `--fixed` does it once, before training, and keeps the arrays.

It draws its own shapes, or reads FashionMNIST from the folder given with `--data`.
"""

from __future__ import annotations

import argparse
import gzip
import random
import time
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from torch import nn
from torch.utils.data import DataLoader, Dataset

Pixels = NDArray[np.uint8]


def draw_shapes(count: int) -> tuple[Pixels, list[int]]:
    """Noisy 28 x 28 pictures of polygons with three to six corners."""
    images, labels = [], []
    for _ in range(count):
        label = random.randrange(4)
        image = Image.new("L", (28, 28))
        circle = (random.randint(12, 16), random.randint(12, 16), random.randint(8, 11))
        ImageDraw.Draw(image).regular_polygon(circle, label + 3, random.randint(0, 20), fill=200)
        images.append(np.asarray(image) + np.random.randint(0, 55, (28, 28), dtype=np.uint8))
        labels.append(label)
    return np.stack(images), labels


def read_fashion_mnist(folder: Path, count: int) -> tuple[Pixels, list[int]]:
    images = gzip.decompress((folder / "train-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((folder / "train-labels-idx1-ubyte.gz").read_bytes())
    pixels = np.frombuffer(images, dtype=np.uint8, offset=16).reshape(-1, 28, 28)
    return pixels[:count], list(labels[8 : 8 + count])


def clean(pixels: Pixels) -> torch.Tensor:
    image = Image.fromarray(pixels).resize((64, 64), Image.Resampling.BICUBIC)
    image = image.filter(ImageFilter.MedianFilter(3)).resize((28, 28), Image.Resampling.LANCZOS)
    return torch.from_numpy(np.asarray(image, dtype=np.float32) / 255).unsqueeze(0)


class Pictures(Dataset[tuple[torch.Tensor, int]]):
    def __init__(self, images: Pixels, labels: list[int], clean_once: bool) -> None:
        self.images = images
        self.labels = labels
        self.cleaned = [clean(image) for image in images] if clean_once else None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        image = self.cleaned[index] if self.cleaned else clean(self.images[index])
        return image, self.labels[index]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="such as /usr/share/datasets/fashion-mnist")
    parser.add_argument("--images", type=int, default=2048)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--fixed", action="store_true", help="clean each image only once")
    args = parser.parse_args()

    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if args.data:
        images, labels = read_fashion_mnist(args.data, args.images)
    else:
        images, labels = draw_shapes(args.images)

    model = nn.Sequential(
        nn.Conv2d(1, 16, 3, stride=2),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(32 * 6 * 6, 128),
        nn.ReLU(),
        nn.Linear(128, 10),
    ).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=2e-3)

    start = time.perf_counter()
    loader = DataLoader(Pictures(images, labels, args.fixed), batch_size=64, shuffle=True)
    for epoch in range(1, args.epochs + 1):
        correct = torch.zeros((), device=device)
        for inputs, targets in loader:
            inputs, targets = inputs.to(device), targets.to(device)
            scores = model(inputs)
            loss = nn.functional.cross_entropy(scores, targets)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            correct += (scores.argmax(1) == targets).sum()
        print(f"epoch {epoch}: loss {loss.item():.4f}, accuracy {correct.item() / len(labels):.1%}")
    print(f"trained in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
