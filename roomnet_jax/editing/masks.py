"""What an edit covers, and how that is lit. Both follow from the photo alone, so they are kept for the next colour."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from roomnet_jax.editing import light, mattes, outlines, touch_ups
from roomnet_jax.editing.cover import Cover
from roomnet_jax.editing.light import Shading
from roomnet_jax.editing.mattes import Mask, Matte
from roomnet_jax.editing.touch_ups import Patch, TouchUp
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import materials
from roomnet_jax.geometry.camera import rescale
from roomnet_jax.geometry.classes import BARE, Class, Finish, is_any
from roomnet_jax.geometry.materials import Material
from roomnet_jax.geometry.shell import PlaneId
from roomnet_jax.io import colours, photos
from roomnet_jax.io.photos import size_of
from roomnet_jax.measuring.world import World

_WORKING_SIZE = 1000
_BEYOND = 1.08
"""In a doorway, what is this many times as far as the wall is in the next room."""
_LEAST = 2e-4  # of the picture; an edit that covers less is a mistake
_PREVIEW_PIXELS = 2.5e6
_FINISHES = {each.name.lower(): each for each in Finish}

Finishes = Iterable[str] | str


class Area(NamedTuple):
    planes: tuple[int, ...]
    finishes: tuple[Finish, ...]
    """Of the walls among the planes."""
    patches: tuple[Patch, ...]


class _Recent:
    """The last few answers. `functools.lru_cache` would hold on to its method, and so to a whole photo."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._answers: dict[tuple[Any, ...], Any] = {}

    def __call__[T](self, find: Callable[..., T], *arguments: Any) -> T:
        answers = dict(self._answers)  # Another thread may be here too.
        answers[arguments] = answers.pop(arguments) if arguments in answers else find(*arguments)
        self._answers = dict(list(answers.items())[-self._count :])
        return answers[arguments]


class Masks:
    def __init__(self, world: World) -> None:
        if world.found.maps.classes is None:
            raise RoomNetError("Editing needs classes, and this result has none. Use the shipped model.")
        self.world = world
        self.photo = photos.shrink(world.found.view, _WORKING_SIZE)
        self.light, self.size = colours.to_linear(self.photo), size_of(self.photo)
        self.classes = photos.resize_ids(world.found.maps.classes, self.size)

        self._bare, self._paint_shading, self._floor_shading = _Recent(8), _Recent(8), _Recent(4)
        self._touched, self._preview_cover, self._large_cover = _Recent(4), _Recent(16), _Recent(1)

    def area(self, planes: Sequence[int], finishes: Finishes, changes: Sequence[TouchUp]) -> Area:
        names = [finishes] if isinstance(finishes, str) else list(finishes)
        if unknown := [name for name in names if name not in _FINISHES]:
            raise RoomNetError(f"There is no finish called {unknown[0]}. There are: {', '.join(_FINISHES)}.")
        patches = touch_ups.patches(changes, self.world.found.framing, self.size)
        return Area(tuple(sorted(set(planes))), tuple(sorted({_FINISHES[name] for name in names})), patches)

    def cover(self, area: Area, size: tuple[int, int]) -> Cover:
        """For the upright view at this (width, height)."""
        recent = self._preview_cover if np.prod(size) < _PREVIEW_PIXELS else self._large_cover
        return recent(self._find_cover, area, size)

    def paint_shading(self, area: Area) -> Shading:
        return self._paint_shading(self._find_paint_shading, self._with_all_walls(area))

    def texture_shading(self, area: Area) -> Shading:
        is_floor = area.planes == (PlaneId.FLOOR,)
        return self._floor_shading(self._find_floor_shading, area) if is_floor else self.paint_shading(area)

    def _with_all_walls(self, area: Area) -> Area:
        """Walls are found and lit together, so that each looks the same whether it is changed alone or not."""
        has_wall = max(area.planes, default=0) >= PlaneId.FIRST_WALL
        return area._replace(planes=tuple(sorted({*area.planes, *self.world.shell.walls}))) if has_wall else area

    def _find_paint_shading(self, area: Area) -> Shading:
        return light.eased(light.of_paint(self.light, self._touched_up(area)[0] > 0.5))

    def _find_floor_shading(self, area: Area) -> Shading:
        things = ~is_any(self.classes, (*BARE, Class.RUG, Class.DOOR))
        return light.eased(light.of_floor(self.light, self._touched_up(area)[0] > 0.5, things))

    def _find_cover(self, area: Area, size: tuple[int, int]) -> Cover:
        group = self._with_all_walls(area)
        matte, added = self._touched_up(group)
        share = self._share(area.planes, group.planes, added, size)
        if not area.patches and np.mean(matte * photos.resize_ids(share, self.size)) < 255 * _LEAST:
            raise RoomNetError(self._why_nothing(area))
        view = self.world.found.framing.view(self.world.found.photo)
        shrinks = size[0] < view.shape[1]
        view = cv2.resize(view, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        return Cover.of(matte, self.photo, view, share)

    def _touched_up(self, area: Area) -> tuple[Matte, Mask]:
        """The matte, and the part of it that the user added."""
        return self._touched(self._find_touched_up, area)

    def _find_touched_up(self, area: Area) -> tuple[Matte, Mask]:
        matte = self._bare(self._find_bare, area.planes, area.finishes).copy()
        added = np.zeros(matte.shape, bool)
        for patch in area.patches:
            pixels = patch.pixels(self.photo, matte > 0.5)
            matte[pixels] = added[pixels] = patch.is_added
        return matte, added

    def _share(self, planes: Sequence[int], group: Sequence[int], added: Mask, size: tuple[int, int]) -> np.ndarray:
        """Between two walls the edge is the fit's, since their colours are alike and a straight line looks right."""
        if planes == group:
            return np.full(size[::-1], 255, np.uint8)
        shell, others = self.world.shell, np.setdiff1d(group, planes)
        coarse, ids = shell.plane_ids(self.size), shell.plane_ids(size)
        is_nearer = mattes.distance_to(np.isin(coarse, planes)) < mattes.distance_to(np.isin(coarse, others))
        is_own = np.where(is_any(ids, tuple(group)), is_any(ids, tuple(planes)), mattes.resized(is_nearer, size))
        share = 255 * (is_own | mattes.resized(added, size)).view(np.uint8)
        # Each wall's softened edge overlaps the next one's, so that no line of the old colour is left between them.
        return cv2.max(share, cv2.blur(share, (3, 3)))

    @functools.cached_property
    def _materials(self) -> np.ndarray:
        """The closer look. It is slow, so only an edit that needs it takes it."""
        from roomnet_jax.editing.refiner.model import refined  # Here, since nothing else that editing does needs JAX.

        return refined(self.photo, materials.of_ids(self.classes, self._finishes()), self.world.found.refiner)

    def _find_bare(self, planes: tuple[int, ...], finishes: tuple[Finish, ...]) -> Matte:
        # A wall or a ceiling that the fit has misplaced can still be painted. A floor's texture needs its plane.
        chosen = [materials.OF_FINISH[each] for each in finishes] * (max(planes, default=0) >= PlaneId.FIRST_WALL)
        chosen += [Material.CEILING] * any(PlaneId.FLOOR < plane < PlaneId.FIRST_WALL for plane in planes)
        chance = self._chance(chosen)
        if PlaneId.FLOOR in planes:
            on_floor = mattes.distance_to(self.world.shell.plane_ids(self.size) == PlaneId.FLOOR) < max(self.size) / 30
            chance += self._chance([Material.FLOOR]) * on_floor
        mask = mattes.without_specks(chance * ~self._next_room())
        is_loose = self._chance([Material.LOOSE]) > 0.5
        matte = outlines.straightened(mask, self.photo, ~is_loose & ~mask, is_loose)
        return matte * ~mattes.thin_and_dark(light.luminance(self.light), mask & (self._chance([Material.PAINT]) > 0.5))

    def _chance(self, chosen: Sequence[Material]) -> Matte:
        return cv2.resize(self._materials @ np.isin(list(Material), chosen).astype(np.float32), self.size)

    def _finishes(self) -> np.ndarray:
        """A model without them takes every wall for painted."""
        finishes = self.world.found.maps.finishes
        return np.full_like(self.classes, Finish.PAINT) if finishes is None else photos.resize_ids(finishes, self.size)

    def _next_room(self) -> Mask:
        """Its walls and ceiling. The floor runs on through a doorway."""
        shell, depth = self.world.shell, self.world.found.maps.depth
        doorways = np.zeros_like(self.classes)
        for opening in self.world.room.openings:
            if opening.kind == Class.DOOR:
                corners = shell.camera.project(shell.on_plane(opening.corners, opening.plane))
                on_grid = rescale(corners, shell.camera.size, self.size).round().clip(-1e5, 1e5).astype(np.int32)
                cv2.fillPoly(doorways, [on_grid], 1)
        if depth is None:
            return np.zeros(doorways.shape, bool)
        is_beyond = photos.resize_ids(depth, self.size) > _BEYOND * shell.depth_map(self.size)
        return (doorways > 0) & is_beyond & (self.classes != Class.FLOOR)

    def _why_nothing(self, area: Area) -> str:
        on_planes = is_any(self.world.shell.plane_ids(self.size), area.planes) & (self.classes == Class.WALL)
        counts = np.bincount(self._finishes()[on_planes], minlength=len(Finish) + 1)
        others = [name for name, each in _FINISHES.items() if each not in area.finishes and counts[each] > 50]
        if others:
            return f"Nothing would change: the wall shows only {' and '.join(others)}. Ask for that finish by name."
        return "Nothing would change: no bare part of that surface shows. Add a stroke where it does."
