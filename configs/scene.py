"""The network that ships. It learns from rendered houses, from labelled photos, and from a teacher's labels.

    python -m roomnet_jax.main --config=configs/scene.py:teacher --config.data.panoramas.folder=DIR
    python -m roomnet_jax.main --config=configs/scene.py --config.data.panoramas.folder=DIR \\
        --config.data.unlabelled.folder=DIR --config.data.not_rooms.folder=DIR

Those two are for a GPU or a TPU. `:cpu` takes the shipped network further on 2 cores. docs/training.md has the rest.
"""

import dataclasses

from ml_collections import ConfigDict
from roomnet_jax.configs.base import machine, with_option

from roomnet_jax.models.scene.shape import Architecture

_ROOM_LOSSES = {"room_classes": 2.0, "room_edges": 8.0, "room_normals": 2.0, "room_shape": 2.0, "room_metres": 0.5}
_SURFACE_LOSSES = {"normals": 3.0, "creases": 3.0, "shape": 2.0, "steps": 5.0, "metres": 0.7}
_CLASS_LOSSES = {"classes": 1.2, "structure": 1.0, "finishes": 1.5}
_PICTURE_LOSSES = {"camera": 1.0, "camera_error": 0.02, "barrel": 1.0, "kind": 0.2}


def get_config(option: str = "") -> ConfigDict:
    config = ConfigDict(
        {
            "task": "scene",
            "model": dataclasses.asdict(Architecture(finishes=True)),
            # The encoder starts from these weights, unless `start_from` is a scene network of the same width.
            "encoder": {"repository": "facebook/dinov2-small", "revision": "ed25f3a31f01632728cabb09d1542f84ab7b0056"},
            "start_from": "shipped",  # Or a run's folder, or nothing. A network of another width gives its neck alone.
            "drop_path": 0.03,
            "data": {
                # Each data set or folder, with its share of the views. The shares need not add up to anything.
                "train": (("houses", 29.0), ("nyuv2", 8.0), ("hedau", 3.0)),
                # The panoramas' source folder, since views are cut as they are needed.
                "panoramas": {"folder": "", "share": 11.5},
                "unlabelled": {"folder": "", "share": 46.0},
                "not_rooms": {"folder": "", "share": 2.5},
                "teacher": "runs/scene_teacher",
                "validation": ("hedau", "panoramas", "nyuv2"),
                "validation_limit": 0,
                "input_size": 0,  # Above 0, it trains on pictures of this size in place of the model's.
            },
            "loss": {"weights": _ROOM_LOSSES | _SURFACE_LOSSES | _CLASS_LOSSES | _PICTURE_LOSSES},
            "optimiser": {
                "name": "adamw",
                "learning_rate": 1e-3,
                "encoder_rate": 1.8e-4,
                "layer_decay": 0.9,
                "frozen_blocks": 0,
                "momentum": 0.9,
                "weight_decay": 0.05,
            },
            "batch_size": 96,
            "steps": 16_000,
            "checkpoint_every": 4000,
            "depth_correction": 0.0,  # The saved model's log depths are larger by this much.
            "quantise": True,  # The saved model has 8-bit matrices, and a quarter of the size.
            "seed": 0,
            "machine": machine() | {"most_per_device": 16},
        }
    )
    return with_option(config, option, {"teacher": _teacher, "cpu": _cpu, "tiny": _tiny})


def _labelled_only(config: ConfigDict) -> None:
    config.data.update(train=(("houses", 53.0), ("nyuv2", 17.0), ("hedau", 7.0)), teacher="")
    config.data.panoramas.share, config.data.unlabelled.share, config.data.not_rooms.share = 23.0, 0.0, 0.0


def _teacher(config: ConfigDict) -> None:
    """DINOv2-large."""
    _labelled_only(config)
    config.model.update(width=1024, depth=24, heads=16, decoder_width=64, input_size=448)
    config.encoder.update(repository="facebook/dinov2-large", revision="47b73eefe95e8d44ec3623f8890bd894b6ea2d6c")
    config.optimiser.update(name="muon", learning_rate=1e-3, encoder_rate=4.5e-5, layer_decay=0.93, frozen_blocks=6)
    config.update(drop_path=0.05, batch_size=16, steps=5300, checkpoint_every=5300, quantise=False)
    config.machine.most_per_device = 2


def _cpu(config: ConfigDict) -> None:
    """From the shipped weights, with half of the encoder frozen. They are the teacher too, so that little is lost."""
    config.data.update(train=(("houses/small", 44.0), ("nyuv2", 18.0), ("hedau", 5.0)), teacher="shipped")
    config.data.panoramas.share, config.data.unlabelled.share, config.data.not_rooms.share = 15.0, 17.0, 1.0
    config.data.validation_limit = 24
    config.optimiser.update(name="muon", learning_rate=7e-4, encoder_rate=6e-5, frozen_blocks=6, weight_decay=0.0)
    # What the neck and the summary know is easily forgotten.
    config.optimiser.rate_shares = {"neck": 0.2, "summary": 0.15, "summary_head": 0.15}
    config.update(drop_path=0.0, batch_size=4, steps=2100, checkpoint_every=700)
    config.machine.remat = False


def _tiny(config: ConfigDict) -> None:
    """A few steps with a random encoder, to see that a set-up works. It learns nothing."""
    _labelled_only(config)
    config.model.update(width=8, depth=4, heads=2, neck_width=16, neck_depth=1, decoder_width=2, input_size=64)
    config.encoder.repository, config.data.panoramas.share = "", 0.0
    config.data.update(train=(("rendered/tiny", 1.0),), validation=("rendered/tiny",), validation_limit=2)
    config.update(start_from="", batch_size=2, steps=4, checkpoint_every=2)
