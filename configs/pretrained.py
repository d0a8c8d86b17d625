"""A small RoomNet on frozen DINOv2 features, which 2 cores train in under two hours.

    python -m roomnet_jax.main --config=configs/pretrained.py:stem
    python -m roomnet_jax.main --config=configs/pretrained.py

It needs hedau, panoramas and nyuv2 from `roomnet prepare`. docs/training.md has its running time.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper, with_option


def get_config(option: str = "") -> ConfigDict:
    config = paper(steps=2, skips=True)
    config.model.architecture.update(residual=True, pooled_type=True, dense_head=64)
    config.model.architecture.update(attention_width=128, attention_depth=6, attention_heads=4, rotary=True)
    config.model.architecture.update(
        stem=(), enc4=(40,), enc5=(64,), dec5=(40,), dec4=(40,), type_head=(48,), heatmap_head=48, dropout=0.1
    )
    config.model.update(input_size=392, decoder="box")
    config.model.encoder = {
        "repository": "facebook/dinov2-small",
        "revision": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "width": 384,
        "heads": 6,
        "taps": (6, 9, 12),
    }
    config.data.train = (("hedau", 12), ("panoramas", 1), ("nyuv2", 3), ("rendered", 1))
    config.data.update(validation=("hedau", "panoramas", "nyuv2"), validation_limit=60)
    config.data.input_size = 280  # Half the work. The same weights run at the larger size.
    config.data.kept_patches = 0  # Above 0, it trains on that many random patches of each view.
    config.loss.sigma = 2.5
    config.loss.weights = {
        "keypoints": 0.01,
        "type": 0.08,
        "classes": 1.0,
        "edges": 1.5,
        "room_normals": 1.0,
        "normals": 0.7,
        "furniture": 0.3,
    }
    config.optimiser.update(name="muon", learning_rate=1.2e-3, weight_decay=0.1)
    config.update(start_from="runs/pretrained_stem", batch_size=8, steps=1600, checkpoint_every=1600)
    config.machine.remat = False
    return with_option(config, option, {"stem": _stem, "tiny": _tiny})


def _stem(config: ConfigDict) -> None:
    """The attention blocks alone, on 120 of each view's 400 patches. They learn most of what the model knows."""
    config.model.architecture.update(steps=0, dropout=0.15)
    config.data.kept_patches = 120
    config.optimiser.learning_rate = 4e-3
    config.update(start_from="", batch_size=16, steps=9000, checkpoint_every=3000)


def _tiny(config: ConfigDict) -> None:
    """A few steps with a random encoder, to see that a set-up works. It learns nothing."""
    config.model.input_size, config.data.input_size = 84, 56
    config.model.encoder.update(repository="random", revision="", width=8, heads=2, taps=(1,))
    config.model.architecture.update(attention_width=16, attention_depth=1, enc4=(8,), enc5=(8,), dec5=(8,), dec4=(8,))
    config.data.update(train=(("rendered/tiny", 3),), validation=("rendered/tiny",))
    config.update(start_from="", steps=4, checkpoint_every=2, batch_size=4)
