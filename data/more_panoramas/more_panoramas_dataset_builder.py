"""The entry point for `tfds build data/more_panoramas`."""

from roomnet_jax.datasets.panoramas import MorePanoramas


class Builder(MorePanoramas):
    __doc__ = MorePanoramas.__doc__
    name = "more_panoramas"
