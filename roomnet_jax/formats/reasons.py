"""The codes in a result's `warnings`, and what each says to the user."""

from typing import Any

import numpy as np

TRUSTED = 0.5
"""The least confidence at which a layout may be trusted."""

DOUBTS = {
    "not_a_room": "This does not look like a photo of a room.",
    "panorama": "This looks like a panorama. Use `roomnet survey` for a 360° one, or else an ordinary photo.",
    "distorted_lens": "The lens bends straight lines, so the room's shape and sizes are wrong. Use a corrected photo.",
    "squashed": "This looks resized to a square, which makes the room's widths wrong. Use the photo in its own shape.",
    "uncertain": "The room's edges are hidden or unclear, so the layout may be wrong.",
}
"""A result has one of these exactly when its confidence is below `TRUSTED`."""
NO_ROOM = ("not_a_room", "panorama")
"""With one of these, there is nothing to measure."""

ALARMS = DOUBTS | {
    "unusual_size": "That length makes the room under 1.8 m or over 6 m high, or puts the camera under 0.4 m or over "
    "2.6 m up. Is it right, and in metres?",
}
"""The commands print these."""

REASONS = ALARMS | {
    "corrected": "The room is fitted to a person's correction of the saved result.",
    "not_a_box": "The room is no box: `walls` has its true walls, and `type` and `keypoints` are the nearest box's.",
    "sloped_ceiling": "The ceiling slopes. The room's height is that of its lowest point in view.",
    "no_floor": "Too little floor is in view for the camera's height or the room's to set the scale.",
    "no_ceiling": "No ceiling is in view, so the room's height cannot set the scale.",
    "no_wall": "No wall is in view, so a wall's distance cannot set the scale.",
}

ESTIMATED = "Sizes are estimated from the picture."
_SCALES = {
    "picture": "Metres are estimated from the picture; give one length that you know for truer ones.",
    "camera_height": "Metres rest on a camera {camera_height_m} m above the floor.",
    "room_height": "Metres rest on the room's height as given.",
    "wall_distance": "Metres rest on the wall's distance as given.",
    "distance": "Metres rest on the distance as given.",
}

Verdict = tuple[float, tuple[str, ...]]
"""The confidence, and the doubt if it is too low to trust."""


def verdict(confidence: float, doubt: str) -> Verdict:
    """It rounds down, so that a doubted confidence never reads as `TRUSTED`."""
    return float(np.floor(1000 * confidence) / 1000), (doubt,) if confidence < TRUSTED else ()


def describe(row: dict[str, Any]) -> str:
    """A row of `summary.csv`, in words."""
    facts = []
    if row.get("confidence") is not None:
        facts.append(f"confidence {row['confidence']:.2f}")
    for size in ("room_height", "room_width"):
        if metres := row.get(f"{size}_m"):
            low, high = (row.get(f"{size}_{end}_m") for end in ("low", "high"))
            spread = f" ({low:.2f} to {high:.2f})" if low != high else ""
            facts.append(f"{size.replace('_', ' ')} {metres:.2f} m{spread}")
    if row.get("horizontal_fov_deg"):
        facts.append(f"field of view {row['horizontal_fov_deg']:.0f}°")
    scale = _SCALES.get(row.get("scale", ""), "The scale is unknown.").format(**row)
    return f"{', '.join(facts).capitalize()}. {scale}" if facts else scale
