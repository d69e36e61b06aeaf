"""A pretrained ResNet: ImageNet labels, and embeddings that are computed once."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mlrun_cli.data.opening import cache_folder
from mlrun_cli.data.pictures import open_picture
from mlrun_cli.errors import InputError, import_extra
from mlrun_cli.files import replacing

# Weights come as safetensors only: the other format is a pickle, which can run code.
_FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
_BATCH = 8


class ResNet:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or else a model on Hugging Face."""
        self.name = name
        self._paths = [_model_file(name, file) for file in _FILES]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256("".join(map(_file_digest, self._paths)).encode()).hexdigest()

    def labels(self, paths: Sequence[Path], top: int) -> Iterator[list[tuple[str, float]]]:
        """For each image, its likeliest labels with their probabilities."""
        for pooled in self._pooled(paths):
            _, network = self._loaded
            best = network.classifier(pooled[None])[0].softmax(0).sort(descending=True)
            pairs = zip(best.indices[:top].tolist(), best.values[:top].tolist(), strict=True)
            yield [(network.config.id2label[index], share) for index, share in pairs]

    def embeddings(self, paths: Sequence[Path]) -> np.ndarray:
        """The last layer's pooled output, cached by the contents of the model and the image."""
        folder = cache_folder() / "embeddings" / self.digest[:16]
        entries = [folder / f"{_file_digest(path)}.npy" for path in paths]
        vectors = {}
        for entry in entries:
            with suppress(OSError, ValueError, EOFError):  # A damaged entry is computed again.
                vectors[entry] = np.load(entry)
        new = {
            entry: path for entry, path in zip(entries, paths, strict=True) if entry not in vectors
        }
        for entry, pooled in zip(new, self._pooled(list(new.values())), strict=True):
            vectors[entry] = pooled.numpy().ravel()
            with replacing(entry) as draft:
                np.save(draft, vectors[entry])
        return np.stack([vectors[entry] for entry in entries])

    def _pooled(self, paths: Sequence[Path]) -> Iterator[Any]:
        for start in range(0, len(paths), _BATCH):
            # One at a time, so that only one full-size photograph is in memory.
            batch = [self._prepared(path) for path in paths[start : start + _BATCH]]
            _, network = self._loaded
            yield from network.resnet(import_extra("torch", "vision").cat(batch)).pooler_output

    def _prepared(self, path: Path) -> Any:
        picture = open_picture(path).convert("RGB")
        processor, _ = self._loaded
        return processor(picture, return_tensors="pt").pixel_values

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import_extra("torch", "vision")
        transformers = import_extra("transformers", "vision")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        folder = self._paths[0].parent
        try:
            kind = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            if kind.model_type != "resnet":
                raise ValueError(f"it is a {kind.model_type} model, not a ResNet")
            processor = transformers.ConvNextImageProcessorPil.from_pretrained(folder)
            network, report = transformers.ResNetForImageClassification.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True
            )
            if report["missing_keys"]:  # They would be filled with random numbers.
                raise ValueError("some of its weights are missing")
        except Exception as error:  # The loaders share no narrower type.
            reason = str(error).partition("\n")[0].rstrip(".")
            raise InputError(f"Cannot load the model {self.name}: {reason}.") from error
        return processor, network.eval().requires_grad_(False)


def _model_file(name: str, file: str) -> Path:
    if Path(name).is_dir():
        if not (path := Path(name, file)).is_file():
            raise InputError(f"{name} has no {file}. A model's folder holds {', '.join(_FILES)}.")
        return path
    hub = import_extra("huggingface_hub", "vision")
    hub.logging.set_verbosity_error()
    try:
        cached = hub.try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(name, file))
    except Exception as error:  # Its HTTP client's errors pass through.
        raise InputError(
            f"{name} is not a folder, and its {file} could not be fetched from Hugging Face "
            f"({type(error).__name__}). Check the name and the connection."
        ) from error


def _file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
