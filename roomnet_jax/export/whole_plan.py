"""A survey's plan, as SVG and as DXF."""

import io
from collections.abc import Iterator

import numpy as np
from jaxtyping import Float

from roomnet_jax.export.drawing import CAMERA, FLOOR, OPENINGS, WALL, Drawing, area_in, length_in, reading_angle
from roomnet_jax.formats.room_json import RoomRecord, Wall

_UNSEEN = "#b0b0b0"
_LETTER = 7.5  # pixels across
_LAYERS = {"WALLS": 7, "UNSEEN": 8, "DOORS": 30, "WINDOWS": 140, "LENGTHS": 7, "NOTES": 8}
"""Each with its AutoCAD colour."""
_TEXT_HEIGHT = 0.1  # metres

Ends = Float[np.ndarray, "2 2"]


def to_svg(record: RoomRecord, units: str) -> str:
    assert record.corners is not None
    drawing, too_short = Drawing(np.vstack([record.corners, (0, 0)])), []
    if record.closed:
        drawing.area(record.corners, FLOOR)
    for wall, ends, _ in _walls(record):
        drawing.line(ends, WALL if wall.seen else _UNSEEN, 7, "square")
    for wall, ends, inwards in _walls(record):
        for kind, span in _openings(wall, ends):
            drawing.line(span, OPENINGS[kind], 9)
        label = f"{wall.id}: {_at_least(record, wall)}{length_in(units, wall.length_m)}"
        fits = _LETTER * len(label) + 30 < wall.length_m * drawing.zoom
        drawing.label(ends, inwards, label if fits else str(wall.id))
        too_short += [] if fits else [f"Wall {label}."]
    drawing.area(6 / drawing.zoom * np.array([(-1, 0), (0, -1), (1, 0), (0, 1)]), CAMERA)

    key = {"wall": WALL, **OPENINGS, "camera": CAMERA}
    key |= {"not seen": _UNSEEN} if any(not wall.seen for wall in record.walls) else {}
    return drawing.to_svg(key, [_sizes(record, units), " ".join(too_short), *record.notes])


def to_dxf(record: RoomRecord) -> str:
    """In metres. Its y is the world's -z, so that it shows the plan the same way up."""
    import ezdxf.enums  # Here, since it is slow to import.
    import ezdxf.filemanagement

    assert record.corners is not None
    document = ezdxf.filemanagement.new("R2010", units=ezdxf.enums.InsertUnits.Meters)
    for name, colour in _LAYERS.items():
        document.layers.add(name, color=colour)
    space, flip = document.modelspace(), (1, -1)
    space.add_lwpolyline(record.corners * flip, close=record.closed, dxfattribs={"layer": "WALLS"})
    for wall, ends, inwards in _walls(record):
        if not wall.seen:
            space.add_lwpolyline(ends * flip, dxfattribs={"layer": "UNSEEN"})
        for kind, span in _openings(wall, ends):
            frame = np.r_[span, span[::-1] - 0.1 * inwards]
            space.add_lwpolyline(frame * flip, close=True, dxfattribs={"layer": f"{kind.upper()}S"})
        angle = reading_angle(ends * flip)
        text = space.add_text(
            f"{wall.length_m:.2f}", height=_TEXT_HEIGHT, rotation=angle, dxfattribs={"layer": "LENGTHS"}
        )
        text.set_placement((ends.mean(0) - 0.25 * inwards) * flip, align=ezdxf.enums.TextEntityAlignment.MIDDLE_CENTER)

    low, high = (record.corners * flip).min(0), (record.corners * flip).max(0)
    for number, note in enumerate([_sizes(record, "metres"), *record.notes]):
        text = space.add_text(note, height=_TEXT_HEIGHT, dxfattribs={"layer": "NOTES"})
        text.set_placement((low[0], low[1] - 0.6 - 2 * _TEXT_HEIGHT * number))
    document.set_modelspace_vport(height=(high - low).max() + 2, center=(low + high) / 2)
    document.write(content := io.StringIO())
    return content.getvalue()


def _walls(record: RoomRecord) -> Iterator[tuple[Wall, Ends, np.ndarray]]:
    """Each with its two corners, and the direction into the room."""
    assert record.corners is not None
    for wall in record.walls:
        ends = record.corners[[wall.id - 1, wall.id % len(record.corners)]]
        x, z = (ends[1] - ends[0]) / wall.length_m
        yield wall, ends, np.array([-z, x])


def _openings(wall: Wall, ends: Ends) -> Iterator[tuple[str, Ends]]:
    for opening in wall.openings:
        yield opening.kind, ends[0] + np.outer([opening.start_m, opening.end_m], ends[1] - ends[0]) / wall.length_m


def _at_least(record: RoomRecord, wall: Wall) -> str:
    return "≥ " if record.is_cut_short(wall) else ""


def _sizes(record: RoomRecord, units: str) -> str:
    floor = f"The floor is {area_in(units, record.floor_area_m2)}. " if record.floor_area_m2 else ""
    return f"{floor}The room is {length_in(units, record.height_m or 0)} high."
