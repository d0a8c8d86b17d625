"""`quote.csv`: the quantities that a decorator prices."""

import csv
import io

from roomnet_jax.formats.layout_json import Range
from roomnet_jax.formats.room_json import RoomRecord

COLUMNS = ("item", "quantity", "unit", "low", "high", "note")


def to_csv(record: RoomRecord) -> str:
    writer = csv.writer(content := io.StringIO())
    writer.writerow(COLUMNS)

    def write(item: str, value: float | None, ends: Range | None, unit: str, note: str = "") -> None:
        if value is not None and ends:
            writer.writerow([item, f"{value:.2f}", unit, *(f"{end:.2f}" for end in ends), note])

    write("floor area", record.floor_area_m2, record.floor_area_range_m2, "m2")
    write("ceiling area", record.floor_area_m2, record.floor_area_range_m2, "m2")
    write("gross wall area", record.wall_area_m2, record.wall_area_range_m2, "m2")
    write("net wall area", record.net_wall_area_m2, record.net_wall_area_range_m2, "m2", "without doors and windows")
    write("skirting length", record.skirting_m, record.skirting_range_m, "m", "without doors")
    write("perimeter", record.perimeter_m, record.perimeter_range_m, "m")
    write("height", record.height_m, record.height_range_m, "m")
    for wall in record.walls:
        name, note = f"wall {wall.id}", "" if wall.seen else "not seen: a guess"
        if record.is_cut_short(wall):
            note = "the part in view"
        write(f"{name} length", wall.length_m, wall.length_range_m, "m", note)
        write(f"{name} gross area", wall.area_m2, wall.area_range_m2, "m2", note)
        write(f"{name} net area", wall.net_area_m2, wall.net_area_range_m2, "m2", note)
        for each in wall.openings:
            size = f"{each.width_m:.2f} m wide and {each.height_m:.2f} m high"
            write(f"{name} {each.kind} area", each.area_m2, each.area_range_m2, "m2", size)
    writer.writerows(["note", "", "", "", "", note] for note in record.notes)
    return content.getvalue()
