"""Fusion, with the layout.

    python -m roomnet_jax.main --config=configs/normals_fusion_layout.py

It is "Fusion (+Layout)" in the slides' Table 2, which reports a mean of 27.7° and 38.8% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "fusion", "coarse", "layout", "local")
