"""The local network: each window gives fine normals and an edge class.

    python -m roomnet_jax.main --config=configs/normals_local.py

It is "Local" in the slides' Table 2, which reports a mean of 34.0° and 25.6% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "local")
