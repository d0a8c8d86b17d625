"""Fusion of the photo, the coarse normals and the local normals.

    python -m roomnet_jax.main --config=configs/normals_fusion.py

It is "Fusion" in the slides' Table 2, which reports a mean of 27.9° and 37.4% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "fusion", "coarse", "local")
