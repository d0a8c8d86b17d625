"""Fusion of all 18 channels.

    python -m roomnet_jax.main --config=configs/normals_full.py

It is "Full" in the slides' Table 2, which reports a mean of 26.9° and 42.0% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "fusion", "coarse", "layout", "aligned", "local", "edges")
