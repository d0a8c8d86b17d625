"""The global network: the whole photo gives coarse normals and a layout class.

    python -m roomnet_jax.main --config=configs/normals_global.py

It is "Global" in the slides' Table 2, which reports a mean of 30.9° and 31.4% within 11.25° on NYUv2.
"""

from ml_collections import ConfigDict
from roomnet_jax.configs.normals_base import stage


def get_config(option: str = "") -> ConfigDict:
    return stage(option, "global")
