"""The entry point for `tfds build data/houses`."""

from roomnet_jax.datasets.sources.houses import Houses


class Builder(Houses):
    __doc__ = Houses.__doc__
    name = "houses"
