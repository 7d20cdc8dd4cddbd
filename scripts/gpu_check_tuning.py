"""The jobs that gpu-check tunes and sweeps: gpu_check_tuning.py fashion|resnet"""

from __future__ import annotations

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Pictures(Dataset[tuple[torch.Tensor, int]]):
    """Made-up bytes, converted one by one as the usual transforms do."""

    def __init__(self, count: int, channels: int, size: int) -> None:
        self.count = count
        self.pixels = torch.randint(256, (256, size, size, channels), dtype=torch.uint8)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        picture = self.pixels[index % 256].permute(2, 0, 1).float().div(255)
        return (picture - 0.5) / 0.25, index % 256 % 10


def unit(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        inner = [unit(inputs, width, 1), nn.ReLU(), unit(width, width, 3, stride), nn.ReLU()]
        self.main = nn.Sequential(*inner, unit(width, 4 * width, 1))
        self.skip = nn.Identity() if inputs == 4 * width else unit(inputs, 4 * width, 1, stride)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.main(images) + self.skip(images))


def resnet50() -> nn.Module:
    layers, inputs = [unit(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for block in range(blocks):
            layers.append(Bottleneck(inputs, width, 2 if block == 0 and width > 64 else 1))
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000))


def fashion_network() -> nn.Module:
    stages = [(unit(a, b, 3), nn.ReLU(), nn.MaxPool2d(2)) for a, b in [(1, 32), (32, 64)]]
    head = [nn.Flatten(), nn.Linear(64 * 7 * 7, 600), nn.Linear(600, 120), nn.Linear(120, 10)]
    return nn.Sequential(*stages[0], *stages[1], *head)


def main() -> None:
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if sys.argv[1] == "resnet":
        model, loader = resnet50(), DataLoader(Pictures(10**6, 3, 224), 8, num_workers=4)
    else:
        model, loader = fashion_network(), DataLoader(Pictures(20_000, 1, 28), 100, shuffle=True)
    optimizer = torch.optim.SGD(model.to(device).parameters(), lr=1e-3)
    for _ in range(2):
        for images, labels in loader:
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(images.to(device)), labels.to(device))
            torch.autograd.backward(loss)
            optimizer.step()


if __name__ == "__main__":
    main()
