"""The entry point for `tfds build data/panoramas`."""

from roomnet_jax.datasets.sources.panoramas import Panoramas


class Builder(Panoramas):
    __doc__ = Panoramas.__doc__
    name = "panoramas"
