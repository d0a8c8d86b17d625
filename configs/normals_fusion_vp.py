"""Fusion, with the coarse normals aligned to the vanishing points.

    python -m roomnet_jax.main --config=configs/normals_fusion_vp.py

It is "Fusion (+VP)" in the slides' Table 2, which reports a mean of 27.3° and 40.2% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "fusion", "coarse", "aligned", "local")
