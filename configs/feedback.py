"""One encoder-decoder that reads its own last heatmaps, for 3 steps (Table 6, Figure 9d).

    python -m roomnet_jax.main --config=configs/feedback.py

The paper reports 6.84% keypoint error and 10.10% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    return paper(option, memory=False, feedback=True)
