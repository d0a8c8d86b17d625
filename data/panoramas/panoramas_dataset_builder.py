"""The entry point for `tfds build data/panoramas`."""

from roomnet_jax.datasets.panoramas import Panoramas


class Builder(Panoramas):
    __doc__ = Panoramas.__doc__
    name = "panoramas"
