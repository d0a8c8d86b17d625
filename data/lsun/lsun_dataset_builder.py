"""The entry point for `tfds build data/lsun`."""

from roomnet_jax.datasets.sources.lsun import Lsun


class Builder(Lsun):
    __doc__ = Lsun.__doc__
    name = "lsun"
