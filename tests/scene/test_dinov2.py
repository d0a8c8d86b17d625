"""Converting DINOv2's weights, against the transformer written out in NumPy from the published names."""

import cv2
import jax
import numpy as np
import pytest
import safetensors.numpy
import scipy.special

from roomnet_jax.layers import space_to_depth
from roomnet_jax.models.dinov2 import attention
from roomnet_jax.models.dinov2.encoder import Encoder, EncoderSpec, published_params
from roomnet_jax.models.scene.training.starts import from_dinov2

WIDTH, HEADS, SIDE = 8, 2, 2
SPEC = EncoderSpec("made/up", "", WIDTH, HEADS, (1,))
LAYER = "encoder.layer.0"
PATCHES = "embeddings.patch_embeddings.projection"


@pytest.fixture(scope="module")
def weights():
    linear = {f"attention.attention.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")}
    linear |= {"attention.output.dense": (WIDTH, WIDTH), "mlp.fc1": (4 * WIDTH, WIDTH), "mlp.fc2": (WIDTH, 4 * WIDTH)}
    layers = {f"{LAYER}.{name}": shape for name, shape in (linear | {"norm1": (WIDTH,), "norm2": (WIDTH,)}).items()}
    layers |= {"layernorm": (WIDTH,), PATCHES: (WIDTH, 3, 14, 14)}
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {f"{LAYER}.layer_scale{number}.lambda1": (WIDTH,) for number in (1, 2)}
    shapes |= {"embeddings.cls_token": (1, 1, WIDTH), "embeddings.position_embeddings": (1, 1 + SIDE**2, WIDTH)}
    rng = np.random.default_rng(0)
    return {name: np.float32(rng.normal(0, 0.05 if PATCHES in name else 0.6, shape)) for name, shape in shapes.items()}


@pytest.fixture(scope="module")
def folder(weights, tmp_path_factory):
    safetensors.numpy.save_file(weights, (path := tmp_path_factory.mktemp("dinov2")) / "model.safetensors")
    return path


def embedded(weights, pixels):
    patches = pixels.reshape(SIDE, 14, SIDE, 14, 3)
    tokens = np.einsum("aibjc,wcij->abw", patches, weights[f"{PATCHES}.weight"]) + weights[f"{PATCHES}.bias"]
    return tokens.reshape(-1, WIDTH)


def by_hand(weights, image):
    def linear(x, name):
        return x @ weights[f"{LAYER}.{name}.weight"].T + weights[f"{LAYER}.{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    pixels = (image / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    x = np.vstack([weights["embeddings.cls_token"][0], embedded(weights, pixels)])
    x = x + weights["embeddings.position_embeddings"][0]
    y = norm(x, f"{LAYER}.norm1")
    heads = zip(
        *(np.hsplit(linear(y, f"attention.attention.{name}"), HEADS) for name in ("query", "key", "value")), strict=True
    )
    mixed = np.hstack([scipy.special.softmax(q @ k.T / np.sqrt(WIDTH / HEADS), 1) @ v for q, k, v in heads])
    x = x + weights[f"{LAYER}.layer_scale1.lambda1"] * linear(mixed, "attention.output.dense")
    hidden = linear(norm(x, f"{LAYER}.norm2"), "mlp.fc1")
    x = x + weights[f"{LAYER}.layer_scale2.lambda1"] * linear(hidden * scipy.special.ndtr(hidden), "mlp.fc2")
    return norm(x, "layernorm")[1:].reshape(SIDE, SIDE, WIDTH)


def test_the_converted_encoder_gives_the_published_transformers_features(weights, folder):
    image = np.random.default_rng(1).integers(0, 256, (14 * SIDE, 14 * SIDE, 3), np.uint8)
    np.testing.assert_allclose(Encoder(SPEC, 14 * SIDE, folder)(image[None])[0], by_hand(weights, image), atol=1e-4)


def test_the_scene_networks_patches_are_dinov2s_of_the_shrunk_picture(weights, folder):
    pixels = np.float32(np.random.default_rng(2).normal(size=(16 * SIDE, 16 * SIDE, 3)))
    patches = from_dinov2(published_params(SPEC, SIDE, folder))["patches"]
    tokens = space_to_depth(pixels[None], 16).reshape(SIDE**2, -1) @ patches["kernel"] + patches["bias"]
    shrunk = cv2.resize(pixels, (14 * SIDE,) * 2, interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(tokens, embedded(weights, shrunk), atol=1e-4)


@pytest.mark.parametrize("tokens", [6, 7])
def test_fused_attention_is_the_written_out_one_to_the_precision_of_bfloat16(tokens, monkeypatch):
    if not attention.can_fuse():  # XLA's own form takes the same axes.
        own = jax.nn.dot_product_attention
        monkeypatch.setattr(jax.nn, "dot_product_attention", lambda *inputs, implementation: own(*inputs))
    inputs = jax.numpy.asarray(np.random.default_rng(0).normal(size=(3, 2, 4, tokens, 8)), "float32")
    np.testing.assert_allclose(attention.fused(*inputs), attention.written_out(*inputs), atol=0.03)
