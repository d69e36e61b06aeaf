"""Finding and decoding image files."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from mlrun_cli.errors import InputError, Notice, counted, listing

FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")


def find_pictures(paths: Iterable[str | Path]) -> tuple[list[Path], list[Notice]]:
    """Files as given, and the images at any depth under folders, in order of name."""
    suffixes = {suffix for suffix, kind in Image.registered_extensions().items() if kind in FORMATS}
    found: list[Path] = []
    others: list[Path] = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        files = _files_under(path, frozenset())
        images = [file for file in files if file.suffix.lower() in suffixes]
        if not images:
            raise InputError(f"{path} holds no images. mlrun reads {listing(FORMATS)}.")
        found += images
        others += [file for file in files if file.suffix.lower() not in suffixes]
    # A README or licence beside the images is not worth a warning.
    others = [file for file in others if file.suffix.lower() not in ("", ".txt", ".md")]
    message = f"Left out {counted(len(others), 'file')} of other types: {listing(others, 3)}."
    return found, [Notice("not_images", message)] if others else []


def _files_under(folder: Path, above: frozenset[Path]) -> list[Path]:
    """Unlike `rglob`, this follows linked folders, and doesn't pass over unreadable ones."""
    if folder.resolve() in above:
        raise InputError(f"{folder} links to a folder that holds it. Remove the link.")
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from error
    above |= {folder.resolve()}
    return [f for path in entries for f in (_files_under(path, above) if path.is_dir() else [path])]


def open_picture(path: Path) -> Image.Image:
    """The picture as a viewer shows it: upright, on white, in 8-bit grey (L) or RGB."""
    try:
        with warnings.catch_warnings():
            # Pillow warns at half of the size that it refuses.
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(path, formats=FORMATS) as stored:
                return _as_shown(ImageOps.exif_transpose(stored))
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path} is not a readable image. mlrun reads {listing(FORMATS)}."
        ) from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise InputError(f"Cannot read the image {path}: {reason}.") from error


def _as_shown(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):
        # Pillow's own conversion would clip 16-bit values to white.
        values = np.asarray(picture)
        if picture.mode == "F" or values.min() < 0 or values.max() > 65535:
            raise ValueError("its pixels have no fixed range. Save it with 8 or 16 bits")
        return Image.fromarray(np.rint(values / 257).astype(np.uint8))
    mode = "L" if Image.getmodebase(picture.mode) == "L" else "RGB"
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert(mode)
