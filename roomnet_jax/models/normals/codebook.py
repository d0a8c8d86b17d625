"""Regression as classification: a normal as a codeword, or as a mixture of the three corners of a triangle."""

import numpy as np
import scipy
from jaxtyping import Float, Int

from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry.directions import Normals, unit

Weights = Float[np.ndarray, "*pixels words"]


class Codebook:
    def __init__(self, words: Normals) -> None:
        self.words = np.asarray(words, np.float32)
        # The convex hull of points on a sphere is their Delaunay triangulation.
        self.triangles = scipy.spatial.ConvexHull(self.words).simplices
        self._corners = np.eye(len(self.words), dtype=np.float32)[self.triangles].sum(1)

    @classmethod
    def learn(cls, normals: Normals, size: int) -> Codebook:
        """By k-means on some of the normals that are known. The same normals give the same codebook."""
        rng = np.random.default_rng(0)
        sample = rng.choice(normals.reshape(-1, 3), 50_000).astype(float)
        sample = unit(sample[np.linalg.norm(sample, axis=1) > 0.9])
        if len(np.unique(sample.round(2), axis=0)) < size:
            raise RoomNetError(f"The training data has too few different normals for {size} codewords. Has it depth?")
        return cls(unit(scipy.cluster.vq.kmeans2(sample, size, iter=30, minit="++", seed=rng)[0]))

    def nearest(self, normals: Normals) -> Int[np.ndarray, "*pixels"]:
        """The training target: the nearest codeword, or -1 where the normal is unknown."""
        normals = normals.astype(np.float32)
        return np.where(np.linalg.norm(normals, axis=-1) > 0.5, (normals @ self.words.T).argmax(-1), -1).astype(
            np.int16
        )

    def encode(self, normals: Normals) -> Weights:
        """Weights that add up to 1, on the corners of the triangle that each normal passes through."""
        weights = np.einsum("...i,tij->...tj", normals, np.linalg.inv(self.words[self.triangles]))
        weights = np.maximum(weights, 0) + 1e-12
        rebuilt = unit(np.einsum("...tj,tji->...ti", weights, self.words[self.triangles]))
        misses = np.linalg.norm(rebuilt - normals[..., None, :], axis=-1)
        # A normal may also pass through a large triangle that closes the hull. That one needs more weight.
        best = (misses + 1e-4 * weights.sum(-1)).argmin(-1)
        chosen = np.take_along_axis(weights, best[..., None, None], -2)[..., 0, :]
        code = np.zeros((*normals.shape[:-1], len(self.words)))
        np.put_along_axis(code, self.triangles[best], chosen / chosen.sum(-1, keepdims=True), -1)
        return code

    def decode(self, probabilities: Weights) -> Normals:
        """The weighted sum of the corners of the triangle that holds the most probability."""
        corners = self._corners[(probabilities @ self._corners.T).argmax(-1)]
        return unit((probabilities * corners) @ self.words)
