"""The codes in a result's `warnings`, and what each says to the user."""

from typing import Any

TRUSTED = 0.5
"""The least confidence at which a layout may be trusted."""

DOUBTS = {
    "not_a_room": "This does not look like a photo of a room.",
    "panorama": "This looks like a panorama. Use an ordinary photo, or a flat view cut from it.",
    "not_a_box": "The room does not look like a box, so some of its walls are missing or wrong.",
    "uncertain": "The room's edges are hidden or unclear, so the layout may be wrong.",
}
"""A result has one of these exactly when its confidence is below `TRUSTED`."""
NO_ROOM = ("not_a_room", "panorama")
"""With one of these, there is nothing to measure."""

REASONS = DOUBTS | {
    "no_floor": "Too little floor is in view for the camera's height or the room's to set the scale.",
    "no_ceiling": "No ceiling is in view, so the room's height cannot set the scale.",
    "no_wall": "No wall is in view, so a wall's distance cannot set the scale.",
}

_SCALES = {
    "camera_height": "a camera {camera_height_m} m above the floor",
    "room_height": "the room's height as given",
    "wall_distance": "the wall's distance as given",
}


def describe(row: dict[str, Any]) -> str:
    """A row of `summary.csv`, in words."""
    facts = {
        "confidence": "confidence {:.2f}",
        "room_height_m": "room height {:.2f} m",
        "room_width_m": "room width {:.2f} m",
        "horizontal_fov_deg": "field of view {:.0f}°",
    }
    known = ", ".join(text.format(row[name]) for name, text in facts.items() if row.get(name) is not None)
    scale = _SCALES.get(row.get("scale", ""))
    metres = f"Metres rest on {scale.format(**row)}." if scale else "The scale is unknown."
    return f"{known.capitalize()}. {metres}" if known else metres
