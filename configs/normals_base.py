"""Every field of a config for Wang, Fouhey and Gupta's networks, set as in the slides or as docs/normals.md says."""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import machine, with_option


def stage(option: str, name: str, *inputs: str) -> ConfigDict:
    """One network, which reads the photo and these other maps. `option` is what follows the colon in --config."""
    is_global = name == "global"
    config = ConfigDict(
        {
            "task": "normal_stage",
            "model": {
                "name": name,
                "words": 20 if is_global else 40,
                "inputs": ("photo", *inputs),
                "trunk": (64, 192, 384, 256),
                "hidden": 4096,
                "layouts": 300,
                "dropout": 0.5,
            },
            "start_from": "",
            "data": {
                # Each data set or folder, with its views of each photo: 2 is the photo and its mirror, more adds crops.
                # The global network's views are all crops, which are new in each epoch.
                "train": (("nyuv2", 16 if is_global else 2),),
                "validation": ("nyuv2",),
                "validation_limit": 0,
                "held_back": 3,  # One training room in this many is for the fusion network alone.
                "patches": 400_000,  # For the local and fusion networks.
            },
            # A weight of 50 is the slides' 50-fold learning rate for the layout and edge outputs.
            "loss": {"weights": {"normals": 1.0, "classes": 50.0}},
            "optimiser": {
                "name": "sgd",
                "learning_rate": 1e-6,
                "momentum": 0.9,
                "weight_decay": 5e-4,
                "drop_at": (),
                "drop_factor": 10.0,
            },
            "batch_size": 128,
            "epochs": 500.0 if is_global else 30.0,  # Passes over the views, or over the patches.
            "steps": 0,
            "checkpoint_every": 5000,
            "seed": 0,
            "machine": machine(),
        }
    )
    if is_global:
        # The classes are clustered from views of one set's boxes, and a model labels the photos that have no box.
        config.layouts = {"source": "panoramas", "views": 6000, "labeller": "shipped"}
    if name == "fusion":
        config.runs = {each: f"runs/normals_{each}_{option}".rstrip("_") for each in ("global", "local")}
    return with_option(config, option, {"small": _small, "houses": _with_houses, "tiny": _tiny})


def _small(config: ConfigDict) -> None:
    """Networks that 2 cores can train. docs/normals.md gives the reason for each departure from the slides."""
    config.model.update(trunk=(24, 48, 64, 16), hidden=128, dropout=0.0, strided=True, always_hidden=True)
    config.optimiser.update(name="muon", learning_rate=4e-3, weight_decay=0.1)
    # The folder is one that roomnet_jax.label_normals wrote. A limit above 0 reads only so many of its photos.
    config.data.model_labelled = {"folder": "", "limit": 0, "views": 1}
    config.data.patches = 192_000
    config.update(batch_size=96, epochs=1.0, checkpoint_every=1000)
    if config.model.name == "global":
        config.data.train = (("nyuv2", 3),)
        config.update(steps=3000)
    if config.model.name == "local":
        config.data.model_labelled.limit = 1500


def _with_houses(config: ConfigDict) -> None:
    """The small networks, with the rendered views of `boxes` too. Their edges and layouts are exact."""
    _small(config)
    config.data.train += (("boxes/small", 1),)


def _tiny(config: ConfigDict) -> None:
    """A few steps on rendered rooms, to see that a set-up works. It learns nothing."""
    config.model.update(trunk=(2, 2, 2, 2), hidden=4, layouts=5, dropout=0.1)
    config.optimiser.update(name="adamw", learning_rate=2e-3, weight_decay=0.05)
    config.data.update(train=(("rendered/tiny", 1),), validation=("rendered/tiny",), validation_limit=2, patches=100)
    config.update(epochs=1.0, steps=2, batch_size=4)
    if config.model.name == "global":
        config.model.dropout = 0.3
        config.epochs = 10.0
        config.layouts.update(source="rendered/tiny", views=30)
