"""Fusion, with the edges.

    python -m roomnet_jax.main --config=configs/normals_fusion_edges.py

It is "Fusion (+Edge)" in the slides' Table 2, which reports a mean of 27.8° and 37.5% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "fusion", "coarse", "local", "edges")
