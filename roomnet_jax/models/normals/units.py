"""`roomnet units`: the patches that most excite units of a normal network's fourth convolution."""

import heapq
import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tqdm

from roomnet_jax.datasets.example import Example
from roomnet_jax.evaluation import reports
from roomnet_jax.formats.normal_pictures import to_picture
from roomnet_jax.io.photos import Photo
from roomnet_jax.models.normals import windows
from roomnet_jax.models.normals.networks import FIRST_CENTRE, RECEPTIVE_FIELD, STRIDE
from roomnet_jax.models.normals.pipeline import Pipeline, scaled, stacked
from roomnet_jax.models.normals.windows import FRAME, WINDOW

_PATCHES, _UNITS, _ZOOM = 8, 32, 2
# The cells whose whole receptive field lies inside the window, and the corner of each one's field.
_CORNERS = {cell: FIRST_CENTRE + STRIDE * cell - RECEPTIVE_FIELD // 2 for cell in range(3, 9)}
# The padding's own edge would excite many units more than anything in the room.
_UNPADDED = windows.cut(np.ones((*FRAME[::-1], 1), bool)).all((1, 2, 3))


def top_patches(pipeline: Pipeline, examples: Iterable[Example]) -> dict[int, list[tuple[float, Photo]]]:
    """For each unit of the pipeline's last network, its highest responses: at most one from each photo."""
    network = list(pipeline.networks.values())[-1]
    cells, order = list(_CORNERS), itertools.count()
    best: dict[int, list[tuple[float, int, Photo]]] = {}
    for example in tqdm.tqdm(examples, unit="photo"):
        if network.stage.name == "global":
            inputs = shown = scaled(example.image, (WINDOW, WINDOW))[None]
        else:
            inputs = shown = windows.cut(scaled(example.image, FRAME))[_UNPADDED]
        if network.stage.name == "fusion":
            inputs = windows.cut(stacked(pipeline.maps(example.image), network.stage))[_UNPADDED]
        for unit, responses in enumerate(network(inputs).conv4[:, cells][:, :, cells].transpose(3, 0, 1, 2)):
            window, row, column = np.unravel_index(responses.argmax(), responses.shape)
            top, left = _CORNERS[cells[row]], _CORNERS[cells[column]]
            patch = to_picture(shown[window, top : top + RECEPTIVE_FIELD, left : left + RECEPTIVE_FIELD])
            best[unit] = heapq.nlargest(_PATCHES, [*best.get(unit, []), (float(responses.max()), next(order), patch)])
    return {unit: [(response, patch) for response, _, patch in found] for unit, found in best.items()}


def draw_units(pipeline: Pipeline, examples: Iterable[Example], report: Path) -> None:
    reports.check_writable(report)
    figures = []
    for unit, found in sorted(top_patches(pipeline, examples).items(), key=lambda item: -item[1][0][0])[:_UNITS]:
        row = np.hstack([np.pad(patch, ((0, 0), (0, 1), (0, 0)), constant_values=255) for _, patch in found])
        figures.append(reports.pictures(f"Unit {unit}", [row.repeat(_ZOOM, 0).repeat(_ZOOM, 1)]))
    reports.write_page(report, f"What excites the {list(pipeline.networks)[-1]} network's fourth convolution", figures)
