"""The entry point for `tfds build data/rendered`."""

from roomnet_jax.datasets.sources.rendered import Rendered


class Builder(Rendered):
    __doc__ = Rendered.__doc__
    name = "rendered"
