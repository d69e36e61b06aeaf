"""Name what is in pictures, with a pretrained network."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mlrun_cli.data.pictures import find_pictures
from mlrun_cli.data.resnet import ResNet
from mlrun_cli.errors import Notice


@dataclass(frozen=True)
class Guess:
    image: str
    rank: int
    label: str
    probability: float


def label(images: Sequence[str | Path], model: str, top: int) -> tuple[list[Guess], list[Notice]]:
    """The `top` labels of each image file, and of each image under a folder."""
    paths, notices = find_pictures(images)
    guesses = [
        Guess(str(path), rank, name, probability)
        for path, labels in zip(paths, ResNet(model).labels(paths, top), strict=True)
        for rank, (name, probability) in enumerate(labels, start=1)
    ]
    return guesses, notices
