"""What the tasks share."""

import dataclasses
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

from roomnet_jax.datasets import catalogue, samples
from roomnet_jax.datasets.example import Example
from roomnet_jax.datasets.features import FeatureCache
from roomnet_jax.errors import RoomNetError
from roomnet_jax.evaluation import normal_scores
from roomnet_jax.formats import photos, weights
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.geometry import directions
from roomnet_jax.geometry.directions import Normals
from roomnet_jax.geometry.windows import FRAME
from roomnet_jax.inference import saved_model
from roomnet_jax.inference.edge_finding import Sharpener
from roomnet_jax.inference.predictor import Predictor
from roomnet_jax.training.task import Validation, Variables


def compute_type(machine: ConfigDict) -> Any:
    dtype = machine.dtype or ("float32" if jax.default_backend() == "cpu" else "bfloat16")
    if dtype not in ("float32", "bfloat16"):
        raise RoomNetError(f"machine.dtype is float32 or bfloat16, not {dtype}.")
    return jnp.dtype(dtype)


def model_location(name: str, shipped: Path = weights.SHIPPED) -> Path:
    """A config names a model by its run's folder, or as "shipped"."""
    return shipped if name == "shipped" else Path(name).expanduser()


def feature_cache(spec: saved_model.ModelSpec, machine: ConfigDict) -> FeatureCache | None:
    folder = catalogue.data_folder(machine.data_dir) / "roomnet_features"
    encoder_folder = Path(machine.encoder_dir) if machine.encoder_dir else None
    return FeatureCache(folder, spec.encoder, spec.input_size, encoder_folder) if spec.encoder else None


def at_training_size(spec: saved_model.ModelSpec, data: ConfigDict) -> saved_model.ModelSpec:
    spec.check()
    trained = dataclasses.replace(spec, input_size=data.input_size or spec.input_size)
    if trained != spec and not spec.architecture.pooled_type:
        raise RoomNetError("data.input_size can differ from the model's only with model.architecture.pooled_type.")
    trained.check("data")
    return trained


def layout_predictor(name: str, machine: ConfigDict) -> Predictor:
    """A trained layout model that keeps its encoder's features for the next run."""
    spec, variables = saved_model.load(model_location(name))
    return Predictor(spec, jax.device_put(variables), feature_cache(spec, machine), sharpener=Sharpener.load())


def in_memory(items: grain.MapDataset[Any], description: str) -> list[Any]:
    reader = items.to_iter_dataset(grain.ReadOptions(num_threads=3, prefetch_buffer_size=16))
    return list(tqdm.tqdm(reader, description, len(items)))


def training_views(config: ConfigDict) -> tuple[grain.MapDataset[Example], int]:
    """Every view of the training sets, and the number of photos that they come from."""
    sets = [(catalogue.load(name, "train", config.machine.data_dir), views) for name, views in config.data.train]
    views = grain.MapDataset.concatenate([samples.all_views(*each) for each in sets])
    return views, sum(len(examples) for examples, _ in sets)


def validation_sets(config: ConfigDict, label: str) -> dict[str, list[Example]]:
    """The examples that have this label, `layout` or `normals`, by a short name for each set."""
    sets = {}
    for name in config.data.validation:
        examples = catalogue.load(name, "validation", config.machine.data_dir)
        stride = -(-len(examples) // (config.data.validation_limit or len(examples)))
        sets[Path(name).name] = [example for example in examples[::stride] if np.any(getattr(example, label))]
        if not sets[Path(name).name]:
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
                maps = (to_picture(directions.resize(each, FRAME)) for each in (example.normals, normals))
                rows.append(np.hstack([photos.resize(example.image, FRAME), *maps]))
        scalars |= {f"{name}/{measure}": value for measure, value in pool.summary().items()}
        pictures[f"normals/{name}"] = np.vstack(rows)
        means.append(scalars[f"{name}/mean"])
    return Validation(float(np.mean(means)), scalars, pictures)
