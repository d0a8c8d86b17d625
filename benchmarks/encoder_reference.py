"""Compares the Flax DINOv2 with that of `transformers`, on the bundled example.

pip install torch transformers && python benchmarks/encoder_reference.py
"""

import numpy as np
import torch
import transformers

from roomnet_jax.cli import EXAMPLE
from roomnet_jax.formats import photos
from roomnet_jax.inference.saved_model import ModelSpec
from roomnet_jax.models.encoder import Encoder
from roomnet_jax.training.flags import load_config


def main() -> None:
    model = ModelSpec.from_dict(load_config("configs/pretrained.py")[0].model.to_dict())
    spec, size = model.encoder, model.input_size
    assert spec is not None
    images = photos.resize(photos.read_photo(EXAMPLE), (size, size))[None]
    ours = np.asarray(Encoder(spec, size)(images))

    reference = transformers.AutoModel.from_pretrained(spec.repository, revision=spec.revision)
    pixels = (images / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.no_grad():
        states = reference(torch.tensor(pixels).float().permute(0, 3, 1, 2), output_hidden_states=True).hidden_states
        theirs = torch.cat([reference.layernorm(states[tap][:, 1:]) for tap in spec.taps], -1).reshape(ours.shape)
    print(f"Largest difference {np.abs(ours - theirs.numpy()).max():.1e}, in features of spread {ours.std():.1f}")


if __name__ == "__main__":
    main()
