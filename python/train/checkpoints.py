"""A run's state on disk. A folder has its name only once it is whole."""

import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from .job import VERSION, Fault, read_json, write_json
from .model import save_model
from .trainer import Trainer

INDEX = "checkpoint.json"
STATE = "state.pt"


@dataclass
class Tally:
    """Sums over some steps."""

    traces: int = 0
    loss: float = 0
    weighted_loss: float = 0


@dataclass
class Progress:
    steps: int = 0
    seconds: float = 0
    tokens: int = 0
    epoch: Tally = field(default_factory=Tally)
    epochs: list[dict[str, Any]] = field(default_factory=list)


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    staging = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    yield staging
    shutil.rmtree(folder, ignore_errors=True)
    staging.rename(folder)


def save_checkpoint(folder: Path, trainer: Trainer, assets: Path, signature: object, progress: Progress) -> None:
    """Those of epochs are all kept. One in between lasts until the next checkpoint."""
    with staged(folder) as staging:
        save_model(trainer.model, assets, staging / "model")
        torch.save(trainer.state(), staging / STATE)
        write_json(staging / INDEX, {"version": VERSION, "signature": signature, "progress": asdict(progress)})
    for other in folder.parent.glob("step-*"):
        if other != folder:
            shutil.rmtree(other)


def find_checkpoint(given: Path) -> Path:
    """`given` itself, or the latest of an output folder."""
    found = [*given.glob(INDEX), *given.glob(f"checkpoints/[!.]*/{INDEX}")]
    if not found:
        raise Fault(f"{given} is not a checkpoint, and holds none.")
    return max(found, key=lambda path: read_index(path)["progress"]["steps"]).parent


def read_index(path: Path) -> Any:
    try:
        index = read_json(path)
    except ValueError as error:
        raise Fault(f"{path} is damaged: {error}") from error
    if index.get("version") != VERSION:
        raise Fault(f"{path} has version {index.get('version')}, and only version {VERSION} can be resumed.")
    return index


def read_progress(folder: Path, signature: dict[str, Any]) -> Progress:
    index = read_index(folder / INDEX)
    before = index["signature"]
    changes = [f"  {key}: {before.get(key)}, now {now}" for key, now in signature.items() if before.get(key) != now]
    if changes:
        raise Fault("\n".join([f"{folder} was trained with other data or settings:", *changes]))
    return Progress(**{**index["progress"], "epoch": Tally(**index["progress"]["epoch"])})


def read_state(folder: Path) -> Any:
    try:
        return torch.load(folder / STATE, map_location="cpu", weights_only=True)
    except OSError as error:
        raise Fault(f"{folder / STATE} cannot be read: {error.strerror}") from error
    except (RuntimeError, EOFError, pickle.UnpicklingError) as error:
        # PyTorch's own message suggests a way of loading that runs code from the file.
        raise Fault(f"{folder / STATE} is damaged. Resume from another checkpoint.") from error
