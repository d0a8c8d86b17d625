"""`summary.csv`: a row for each photo that has been predicted into a folder, by this run or an earlier one."""

import csv
import itertools
import json
import re
from pathlib import Path
from typing import Any

from roomnet_jax.io.files import digest, read_record, replacing
from roomnet_jax.results.result import Result

Row = dict[str, Any]
COLUMNS = (
    *("photo", "layout", "type", "confidence", "room_height_m", "room_width_m", "camera_height_m"),
    *("horizontal_fov_deg", "scale", "warnings", "error"),
    *(f"{size}_{end}_m" for size in ("room_height", "room_width", "camera_height") for end in ("low", "high")),
)
_RECORD = ".roomnet-summary.json"


def row_of(result: Result) -> Row:
    camera = result.camera
    numbers = {
        "room_height_m": result.room.height_m,
        "room_width_m": result.room.width_m,
        "camera_height_m": camera.height_m if camera else None,
        "horizontal_fov_deg": camera.horizontal_fov_deg if camera else None,
    }
    ranges = {
        "room_height": result.room.height_range_m,
        "room_width": result.room.width_range_m,
        "camera_height": camera.height_range_m if camera else None,
    }
    for size, ends in ranges.items():
        numbers[f"{size}_low_m"], numbers[f"{size}_high_m"] = ends or (None, None)
    row = {"type": result.type, "confidence": result.confidence, "scale": result.scale}
    rounded = {name: value and round(value, 2) for name, value in numbers.items()}
    return row | rounded | {"warnings": " ".join(result.warnings)}


def as_text(path: str) -> str:
    """The same path, in a form that no spreadsheet takes for a formula, a number or a date."""
    return path if re.fullmatch(r"(?s)/.*|\w.*\.[a-zA-Z]{3,4}", path) else f"./{path}"


def write(out: Path, rows: dict[str, Row]) -> Path:
    """`rows` are by the place of each photo. A file that is not as a run left it is kept, and the next name is used."""
    record = read_record(out / _RECORD)
    names = itertools.chain(["summary.csv"], (f"summary_{number}.csv" for number in itertools.count(2)))
    path = next(p for name in names if not (p := out / name).exists() or digest(p) in record.get("digests", ()))
    claimed = {row.get("layout") for row in rows.values()}
    earlier = {
        place: row
        for place, row in record.get("rows", {}).items()
        if row.get("layout") and row["layout"] not in claimed and (out / row["layout"]).exists()
    }
    rows = earlier | rows
    with replacing(path) as partial:
        # Excel needs the byte order mark to read UTF-8.
        with partial.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
            writer.writeheader()
            for row in sorted(rows.values(), key=lambda row: row["photo"]):
                writer.writerow(row | {name: as_text(row[name]) for name in ("photo", "layout") if name in row})
        with replacing(out / _RECORD) as new_record:
            # Either file may be there after a kill.
            new_record.write_text(json.dumps({"digests": [digest(path), digest(partial)], "rows": rows}))
    return path
