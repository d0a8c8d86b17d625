"""The shipped model: a small RoomNet on frozen DINOv2 features.

    python -m roomnet_jax.main --config=configs/pretrained.py --workdir=runs/pretrained

It needs hedau, panoramas and nyuv2 from `roomnet prepare`. docs/model-card.md has its running time and scores.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper, with_option


def get_config(option: str = "") -> ConfigDict:
    config = paper(steps=2, skips=True, attention_width=128, attention_depth=3, dense_head=64)
    config.model.architecture.update(
        stem=(), enc4=(40,), enc5=(64,), dec5=(40,), dec4=(40,), type_head=(48,), heatmap_head=48, dropout=0.1
    )
    config.model.update(input_size=280, decoder="box")
    config.model.encoder = {
        "repository": "facebook/dinov2-small",
        "revision": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "width": 384,
        "heads": 6,
        "taps": (6, 9, 12),
    }
    config.data.train = (("hedau", 12), ("panoramas", 1), ("nyuv2", 6), ("rendered", 1))
    config.data.update(validation=("hedau", "panoramas", "nyuv2"), validation_limit=60)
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
    config.optimiser.update(name="muon", learning_rate=4e-3, weight_decay=0.1)
    config.update(batch_size=8, steps=8000, checkpoint_every=2000)
    config.machine.remat = False
    return with_option(config, option, {"tiny": _tiny})


def _tiny(config: ConfigDict) -> None:
    """A few steps with a random encoder, to see that a set-up works. It learns nothing."""
    config.model.input_size = 56
    config.model.encoder.update(repository="random", revision="", width=8, heads=2, taps=(1,))
    config.model.architecture.update(attention_width=8, attention_depth=1, enc4=(8,), enc5=(8,), dec5=(8,), dec4=(8,))
    config.data.update(train=(("rendered/tiny", 3),), validation=("rendered/tiny",))
    config.update(steps=4, checkpoint_every=2, batch_size=4)
