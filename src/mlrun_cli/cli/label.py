"""The `label` command."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlrun_cli.cli import options
from mlrun_cli.views import terminal
from mlrun_cli.views.tables import Table


def label(
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Image files or folders.")],
    top: Annotated[int, Option("--top", metavar="N", min=1, help="Labels for each image.")] = 5,
    model: Annotated[
        str, Option("--model", metavar="NAME", help="A ResNet on Hugging Face, or its folder.")
    ] = "microsoft/resnet-50",
    as_json: options.AsJson = False,
) -> None:
    """Name what is in photographs, with the top ImageNet labels of ResNet-50.

    It needs the vision extra, and downloads 100 MB the first time.

    Example: mlrun label cat.jpg --top 3
    """
    from mlrun_cli.workflows.label import label

    guesses, notices = label(images, model, top)
    if as_json:
        terminal.write_json([asdict(guess) for guess in guesses])
    else:
        for image, group in groupby(guesses, lambda guess: guess.image):
            rows = [[guess.label, f"{guess.probability:.4f}"] for guess in group]
            terminal.show(Table(image, ["label", "probability"], rows))
    terminal.warn(notices)
