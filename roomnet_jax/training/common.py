"""What the tasks share."""

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import grain
import jax
import jax.numpy as jnp
import numpy as np
import tqdm
from flax import traverse_util
from ml_collections import ConfigDict

from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.views import all_views
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import normal_scores, scores
from roomnet_jax.fitting.room import fit_room
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.evidence import KeypointEvidence, Model
from roomnet_jax.io import photos
from roomnet_jax.training.batches import reading_threads
from roomnet_jax.training.task import Validation, Variables

_TILE = (260, 195)


def compute_type(machine: ConfigDict) -> Any:
    dtype = machine.dtype or ("float32" if jax.default_backend() == "cpu" else "bfloat16")
    if dtype not in ("float32", "bfloat16"):
        raise RoomNetError(f"machine.dtype is float32 or bfloat16, not {dtype}.")
    return jnp.dtype(dtype)


def named(config: ConfigDict, field: str) -> Any:
    """The class that a field gives as MODULE:NAME."""
    try:
        return pkgutil.resolve_name(config[field])
    except (ImportError, AttributeError, ValueError) as error:
        advice = "Give it as MODULE:NAME, for a module in this folder or on Python's path."
        raise RoomNetError(f"config.{field}, {config[field]}, cannot be found: {error}. {advice}") from error


def in_memory(items: grain.MapDataset[Any], description: str) -> list[Any]:
    reader = items.to_iter_dataset(grain.ReadOptions(num_threads=reading_threads(), prefetch_buffer_size=32))
    return list(tqdm.tqdm(reader, description, len(items)))


def training_views(config: ConfigDict) -> tuple[grain.MapDataset[Example], int]:
    """Every view of the training sets, and the number of photos that they come from."""
    sets = [(catalogue.load(name, "train", config.machine.data_dir), views) for name, views in config.data.train]
    views = grain.MapDataset.concatenate([all_views(*each) for each in sets])
    return views, sum(len(examples) for examples, _ in sets)


def validation_sets(config: ConfigDict, label: str, needed: bool = True) -> dict[str, list[Example]]:
    """The examples that have this label, `layout` or `normals`, by a short name for each set."""
    sets = {}
    for name in config.data.validation:
        examples = catalogue.load(name, "validation", config.machine.data_dir)
        stride = -(-len(examples) // (config.data.validation_limit or len(examples)))
        if labelled := [example for example in examples[::stride] if np.any(getattr(example, label))]:
            sets[Path(name).name] = labelled
        elif needed:
            raise RoomNetError(f"No validation photo of {name} is labelled with its {label}.")
    return sets


def start_from(variables: Variables, start: Variables | None, name: str) -> Variables:
    """`variables`, with each array of `start` that matches in name and shape."""
    if not start:
        return variables
    own, other = traverse_util.flatten_dict(variables), traverse_util.flatten_dict(start)
    matching = {key: other[key] for key, value in own.items() if key in other and other[key].shape == value.shape}
    if not matching:
        raise RoomNetError(f"No layer of {name} matches this model in name and shape.")
    print(f"Starting from {name}: {len(matching)} of {len(own)} arrays match.")
    return traverse_util.unflatten_dict(own | matching)


def predict_layout(model: Model, example: Example) -> scores.Prediction:
    """With the model's own decoder."""
    evidence, decoder = model(example.image), model.decoders[0]
    if isinstance(evidence, KeypointEvidence) and decoder != "box":
        return scores.Prediction.of(evidence.layouts[decoder])
    fit = fit_room(evidence, example.image)
    return scores.Prediction(fit.shell.surface_ids(), fit.box.room.layout())


def validate_layouts(sets: dict[str, list[Example]], model: Model) -> Validation:
    scalars: dict[str, float] = {}
    for name, examples in sets.items():
        summary = scores.summarise([scores.score(each, predict_layout(model, each)) for each in examples])
        scalars |= {f"{name}/{measure}": each.mean for measure, each in summary.items() if "gaps" not in measure}
    return Validation(float(np.mean([scalars[f"{name}/pixel_error"] for name in sets])), scalars, {})


def validate_normals(sets: dict[str, list[Example]], predict: Callable[[Example], Normals]) -> Validation:
    """Each picture's rows are a photo, its true normals and the predicted ones."""
    scalars: dict[str, float] = {}
    pictures, means = {}, []
    for name, examples in sets.items():
        pool, rows = normal_scores.Pool(), []
        for example in examples:
            normals = predict(example)
            pool.add(normal_scores.errors(example.normals, normals))
            if pool.photos <= 4:
                maps = (to_picture(directions.resize(each, _TILE)) for each in (example.normals, normals))
                rows.append(np.hstack([photos.resize(example.image, _TILE), *maps]))
        scalars |= {f"{name}/{measure}": value for measure, value in pool.summary().items()}
        pictures[f"normals/{name}"] = np.vstack(rows)
        means.append(scalars[f"{name}/mean"])
    return Validation(float(np.mean(means)), scalars, pictures)
