"""The paper's recurrent RoomNet in PyTorch, on weights made by the Flax model, for `speed.py` to race against."""

from typing import Any

import numpy as np
import torch
from flax import traverse_util
from torch.nn import functional

from roomnet_jax.models.roomnet.network import Architecture


class Peer:
    """Channels-last, with in-place activations, and with the convolution that every step shares computed once."""

    def __init__(self, shape: Architecture, variables: dict[str, Any], device: str, train: bool = False) -> None:
        def tensor(array: Any) -> torch.Tensor:
            value = torch.tensor(np.array(array), device=device)
            return value.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last) if value.ndim == 4 else value

        self.shape, self.train = shape, train
        self.params, self.stats = (
            {name: tensor(each) for name, each in traverse_util.flatten_dict(variables[kind], sep="/").items()}
            for kind in ("params", "batch_stats")
        )
        for each in self.params.values():
            each.requires_grad_(train)

    def __call__(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Every step's heatmaps and type logits, in the Flax model's axes."""
        x, memory, heatmaps, types = pixels.permute(0, 3, 1, 2) / 127.5 - 1, {}, [], []
        for number, widths in enumerate(self.shape.stem, start=1):
            x = functional.max_pool2d(self._block(f"stem/enc{number}", len(widths), x, {}, 0), 2)
        shared = self._convolve(self._dropout(x), "core/enc4/w_current0")
        for step in range(self.shape.steps):

            def block(name: str, x: torch.Tensor, step: int = step) -> torch.Tensor:
                return self._block(f"core/{name}", len(getattr(self.shape, name)), x, memory, step)

            x, places4 = functional.max_pool2d(block("enc4", shared), 2, return_indices=True)
            x, places5 = functional.max_pool2d(block("enc5", self._dropout(x)), 2, return_indices=True)
            bottleneck = self._dropout(x)
            x = self._dropout(block("dec5", functional.max_unpool2d(bottleneck, places5, 2)))
            x = block("dec4", functional.max_unpool2d(x, places4, 2))
            types.append(self._head("type", len(self.shape.type_head), bottleneck.permute(0, 2, 3, 1).flatten(1)))
            heatmaps.append(self._head("heatmaps", 1, x.permute(0, 2, 3, 1)))
        return torch.stack(heatmaps), torch.stack(types)

    def _block(self, name: str, layers: int, x: torch.Tensor, memory: dict[str, Any], step: int) -> torch.Tensor:
        for layer in range(layers):
            if (name, layer) != ("core/enc4", 0):
                x = self._convolve(x, f"{name}/w_current{layer}")
            if (norm := f"{name}/norm{layer}") in memory:
                x = self._convolve(memory[norm], f"{name}/w_previous{layer}").add_(x)
            statistics = (self.stats[f"{norm}/{part}"][step].clone() for part in ("mean", "variance"))
            affine = self.params[f"{norm}/scale"], self.params[f"{norm}/offset"]
            x = memory[norm] = functional.batch_norm(x, *statistics, *affine, training=self.train).relu_()
        return x

    def _head(self, name: str, hidden: int, x: torch.Tensor) -> torch.Tensor:
        for layer in (*range(hidden), ""):
            x = x @ self.params[f"core/{name}{layer}/kernel"] + self.params[f"core/{name}{layer}/bias"]
            x = x if layer == "" else x.relu_()
        return x

    def _convolve(self, x: torch.Tensor, name: str) -> torch.Tensor:
        return functional.conv2d(x, self.params[name], padding=1)

    def _dropout(self, x: torch.Tensor) -> torch.Tensor:
        return functional.dropout(x, self.shape.dropout, self.train)
