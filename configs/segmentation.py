"""Section 3.3's pretraining on semantic segmentation. The paper uses SUN RGB-D, and gives no settings.

    python -m roomnet_jax.main --config=configs/segmentation.py
    python -m roomnet_jax.main --config=configs/mred.py --config.start_from=runs/segmentation

The paper reports 6.09% keypoint error and 9.04% pixel error on LSUN after it. The rate and the length are untuned.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    """An option gives the network of the same option of `mred.py`."""
    config = paper(option)
    del config["loss"], config["start_from"], config["data"]["in_memory"]
    houses = "houses/tiny" if option == "tiny" else "houses/small" if option in ("small", "quick") else "houses"
    sets = (houses,) if option == "tiny" else (houses, "nyuv2")
    config.data.update(train=tuple((name, 4) for name in sets), validation=sets)
    config.update(task="segmentation", epochs=60.0)
    if config.optimiser.name == "sgd":  # The paper's rate suits a loss that is summed over cells.
        config.optimiser.update(name="adamw", learning_rate=1e-3, weight_decay=0.05)
    return config
