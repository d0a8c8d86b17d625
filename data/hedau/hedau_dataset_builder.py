"""The entry point for `tfds build data/hedau`."""

from roomnet_jax.datasets.sources.hedau import Hedau


class Builder(Hedau):
    __doc__ = Hedau.__doc__
    name = "hedau"
