"""The recurrent encoder-decoder with feedback, for 3 steps (Table 6, Figure 9f).

    python -m roomnet_jax.main --config=configs/mred_feedback.py

The paper reports 6.37% keypoint error and 9.88% pixel error on LSUN.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.base import paper


def get_config(option: str = "") -> ConfigDict:
    return paper(option, feedback=True)
