"""The entry point for `tfds build data/boxes`."""

from roomnet_jax.datasets.sources.boxes import Boxes


class Builder(Boxes):
    __doc__ = Boxes.__doc__
    name = "boxes"
