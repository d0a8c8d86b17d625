"""The entry point for `tfds build data/nyuv2`."""

from roomnet_jax.datasets.sources.nyuv2 import Nyuv2


class Builder(Nyuv2):
    __doc__ = Nyuv2.__doc__
    name = "nyuv2"
