"""`plan.svg`: the part of the room that is in view, from above."""

import textwrap
from collections.abc import Sequence

import numpy as np

from roomnet_jax.formats.layout_json import CameraInfo, Level, Wall
from roomnet_jax.measuring.walls import CORNER

_SIDE, _MARGIN, _LEGEND = 560, 70, 50
_LINE, _LEADING = 84, 20  # letters, and pixels
_WALL, _FLOOR, _CAMERA = "#222222", "#f6e7c6", "#666666"
_OPENINGS = {"door": "#d55e00", "window": "#56b4e9"}


def to_svg(walls: Sequence[Wall], floor: Level | None, camera: CameraInfo, notes: Sequence[str]) -> str:
    lines = [line for note in notes for line in textwrap.wrap(note, _LINE)]
    floors = [piece.polygon for piece in floor.pieces] if floor else []
    points = np.concatenate([[camera.position], *floors, *(wall.plane.polygon for wall in walls)])[:, ::2]
    low, extent = points.min(0), np.ptp(points, axis=0)
    zoom = _SIDE / max(extent.max(), 1e-6)
    width, height = _SIDE + 2 * _MARGIN, round(extent[1] * zoom) + 2 * _MARGIN + _LEGEND

    def place(point: np.ndarray) -> np.ndarray:
        return (point[..., ::2] - low) * zoom + ((width - extent[0] * zoom) / 2, _MARGIN)

    shapes = [_shape("polygon", place(each), f'fill="{_FLOOR}" stroke="{_FLOOR}"') for each in floors]
    for wall in walls:
        along = wall.plane.polygon @ np.cross((0, 1, 0), wall.plane.normal)
        ends = place(wall.plane.polygon[[along.argmin(), along.argmax()]])
        shapes.append(_line(ends, _WALL, 7))
        shapes += [_line(place(each.corners[:2]), _OPENINGS[each.kind], 9) for each in wall.openings]
        at_least = "" if wall.left_end == wall.right_end == CORNER else "≥ "
        label = f"{wall.id}: {at_least}{wall.width_m:.2f} m" if wall.width_m else str(wall.id)
        angle = (np.degrees(np.arctan2(*(ends[1] - ends[0])[::-1])) + 90) % 180 - 90
        shapes.append(_text(ends.mean(0) - 20 * wall.plane.normal[::2], label, angle))

    eye, ahead = place(camera.position), camera.world_to_camera[2, [0, 2]]
    tips = 26 * np.exp(1j * (np.arctan2(ahead[1], ahead[0]) + np.array([-0.5, 0.5])))
    shapes.append(_shape("polygon", np.vstack([eye, eye + np.c_[tips.real, tips.imag]]), f'fill="{_CAMERA}"'))

    key = {"wall": _WALL, **_OPENINGS, "camera": _CAMERA, "floor in view": _FLOOR}
    for number, (name, colour) in enumerate(key.items()):
        x, y = 40 + 110 * number, height - 45
        shapes += [
            _line(np.array([(x, y), (x + 20, y)]), colour, 9),
            _text(np.array([x + 26, y]), name, anchor="start"),
        ]
    area = f"{floor.area_in_view_m2:.1f} m² of floor is in view. " if floor and floor.area_in_view_m2 else ""
    shapes.append(_text(np.array([40, height - 18]), f"{area}≥ marks a wall that goes on out of view.", anchor="start"))

    for line in lines:
        height += _LEADING
        shapes.append(_text(np.array([40, height - 18]), line, anchor="start"))

    style = f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="15"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {style}>'
    return "\n".join([start, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])


def _shape(tag: str, points: np.ndarray, style: str) -> str:
    return f'<{tag} points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" {style}/>'


def _line(ends: np.ndarray, colour: str, width: int) -> str:
    return _shape("polyline", ends, f'stroke="{colour}" stroke-width="{width}"')


def _text(at: np.ndarray, text: str, angle: float = 0, anchor: str = "middle") -> str:
    move = f"translate({at[0]:.1f} {at[1]:.1f}) rotate({angle:.1f})"
    return f'<text transform="{move}" y="5" text-anchor="{anchor}">{text}</text>'
