"""A plan as SVG: the page, its key and its notes, and the shapes on it."""

import html
import textwrap
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from roomnet_jax.errors import RoomNetError

WALL, FLOOR, CAMERA = "#222222", "#f6e7c6", "#666666"
OPENINGS = {"door": "#d55e00", "window": "#56b4e9"}
_SIDE, _MARGIN = 560, 70
_LINE, _LEADING = 84, 20  # letters, and pixels
_INCH = 0.0254

Points = Float[np.ndarray, "points 2"]
"""(x, z) in the world."""


class Drawing:
    def __init__(self, points: Points) -> None:
        """It is scaled to hold these."""
        low, extent = points.min(0), np.ptp(points, axis=0)
        self.zoom = _SIDE / max(extent.max(), 1e-6)
        self._width, self._height = _SIDE + 2 * _MARGIN, round(extent[1] * self.zoom) + 2 * _MARGIN
        self._shift = ((self._width - extent[0] * self.zoom) / 2, _MARGIN) - low * self.zoom
        self._shapes: list[str] = []

    def area(self, outline: Points, colour: str) -> None:
        self._shapes.append(_shape("polygon", self._placed(outline), f'fill="{colour}" stroke="{colour}"'))

    def line(self, ends: Points, colour: str, width: int, ends_as: str = "butt") -> None:
        self._shapes.append(_line(self._placed(ends), colour, width, ends_as))

    def label(self, ends: Points, inwards: np.ndarray, text: str) -> None:
        """Along a wall, on its outer side."""
        ends = self._placed(ends)
        self._shapes.append(_text(ends.mean(0) - 20 * inwards, text, reading_angle(ends)))

    def camera(self, eye: np.ndarray, ahead: np.ndarray) -> None:
        tips = 26 / self.zoom * np.exp(1j * (np.arctan2(ahead[1], ahead[0]) + np.array([-0.5, 0.5])))
        self.area(np.vstack([eye, eye + np.c_[tips.real, tips.imag]]), CAMERA)

    def to_svg(self, key: dict[str, str], notes: Sequence[str]) -> str:
        shapes, y = list(self._shapes), self._height + 5
        for number, (name, colour) in enumerate(key.items()):
            x = 40 + 110 * number
            shapes += [_line(np.array([(x, y), (x + 20, y)]), colour, 9), _text((x + 26, y), name, anchor="start")]
        y += 7
        for line in (line for note in notes for line in textwrap.wrap(note, _LINE)):
            y += _LEADING
            shapes.append(_text((40, y), line, anchor="start"))

        width, height = self._width, y + 18
        style = f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="15"'
        start = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {style}>'
        return "\n".join([start, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])

    def _placed(self, points: Points) -> np.ndarray:
        return points * self.zoom + self._shift


def length_in(units: str, metres: float) -> str:
    if _are_feet(units):
        return "{} ft {} in".format(*divmod(round(metres / _INCH), 12))
    return f"{metres:.2f} m"


def area_in(units: str, square_metres: float) -> str:
    return f"{square_metres / (12 * _INCH) ** 2:.0f} ft²" if _are_feet(units) else f"{square_metres:.1f} m²"


def _are_feet(units: str) -> bool:
    if units not in ("metres", "feet"):
        raise RoomNetError(f"The units are metres or feet, not {units!r}.")
    return units == "feet"


def _shape(tag: str, points: np.ndarray, style: str) -> str:
    return f'<{tag} points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" {style}/>'


def _line(ends: np.ndarray, colour: str, width: int, ends_as: str = "butt") -> str:
    return _shape("polyline", ends, f'stroke="{colour}" stroke-width="{width}" stroke-linecap="{ends_as}"')


def reading_angle(ends: Points) -> float:
    """The degrees by which text turns to lie along a line, and never upside down."""
    x, y = ends[1] - ends[0]
    return float((np.degrees(np.arctan2(y, x)) + 90) % 180 - 90)


def _text(at: Sequence[float], text: str, angle: float = 0, anchor: str = "middle") -> str:
    move = f"translate({at[0]:.1f} {at[1]:.1f}) rotate({angle:.1f})"
    return f'<text transform="{move}" y="5" text-anchor="{anchor}">{html.escape(text, quote=False)}</text>'
