"""Fusion of all that needs no global network.

    python -m roomnet_jax.main --config=configs/normals_full_no_global.py

It is "Full w/o Global" in the slides' Table 2, which reports a mean of 28.8° and 34.6% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "fusion", "local", "edges")
