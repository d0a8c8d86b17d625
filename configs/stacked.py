"""Two stacked encoder-decoders that share no weights (Table 6, Figure 9b).

    python -m roomnet_jax.main --config=configs/stacked.py

The paper reports 6.82% keypoint error and 10.31% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    return paper(option, steps=2, memory=False, stacked=True)
