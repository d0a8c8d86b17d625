"""The one schema of every data set, in memory and as TFDS stores it."""

import dataclasses
import io
from typing import Any

import numpy as np
import tensorflow_datasets as tfds
from jaxtyping import Float, UInt8
from PIL import Image

from roomnet_jax.geometry.camera import Camera
from roomnet_jax.geometry.classes import Class
from roomnet_jax.geometry.layout import Layout
from roomnet_jax.geometry.plans import Opening, Plan
from roomnet_jax.geometry.room import Room
from roomnet_jax.geometry.room_types import MAX_KEYPOINTS, ROOM_TYPES
from roomnet_jax.io.photos import Photo

ROOM, FURNITURE = 1, 2
"""The values of `Example.furniture`."""


def unknown_map(*channels: int, dtype: type = np.uint8) -> Any:
    return dataclasses.field(default_factory=lambda: np.zeros((1, 1, *channels), dtype))


@dataclasses.dataclass(frozen=True, eq=False)
class Example:
    """A photo and whatever is known about it.

    Each map covers the whole photo at a resolution of its own, and is valid where it is not zero.
    """

    name: str
    image: Photo
    camera: Camera | None = None
    room: Room | None = None
    layout: Layout | None = None
    surfaces: UInt8[np.ndarray, "_ _"] = unknown_map()  # noqa: RUF009
    """Surface ids of the empty room. Without a `layout`, any wall may be marked as the front."""
    furniture: UInt8[np.ndarray, "_ _"] = unknown_map()  # noqa: RUF009
    normals: Float[np.ndarray, "_ _ 3"] = unknown_map(3, dtype=np.float32)  # noqa: RUF009
    """Of what is visible, in camera space."""
    depth: Float[np.ndarray, "_ _"] = unknown_map(dtype=np.float32)  # noqa: RUF009
    """In metres along the camera's axis."""
    classes: UInt8[np.ndarray, "_ _"] = unknown_map()  # noqa: RUF009
    """The `Class` of what is visible."""
    finishes: UInt8[np.ndarray, "_ _"] = unknown_map()  # noqa: RUF009
    """The `Finish` of each visible wall."""
    plan: Plan | None = None
    """The whole room, of any shape, with its doors and windows."""
    jpeg: bytes | None = None
    """The image's own file, if it should be stored as that rather than as a far larger PNG."""

    @classmethod
    def of_room(cls, name: str, image: Photo, room: Room, **maps: Any) -> Example:
        """An example whose camera, layout and, unless given, surfaces follow from its room."""
        layout = room.layout()
        maps.setdefault("surfaces", layout.draw())
        return cls(name, image, room.camera, room, layout, **maps)

    @classmethod
    def of_plan(cls, name: str, image: Photo, camera: Camera, plan: Plan, **maps: Any) -> Example:
        """It has a room and a layout only if a box explains all that the camera sees."""
        if room := plan.box(camera):
            return cls.of_room(name, image, room, plan=plan, **maps)
        return cls(name, image, camera, surfaces=plan.shell(camera).surface_ids(), plan=plan, **maps)


def features(with_classes: bool, with_plan: bool = False) -> tfds.features.FeaturesDict:
    """Unknown numbers are NaN, and an unknown type is -1."""

    def array(dtype: type, *channels: int) -> tfds.features.Tensor:
        return tfds.features.Tensor(shape=(None, None, *channels), dtype=dtype, encoding="zlib")

    def rows(columns: int, doc: str) -> tfds.features.Tensor:
        return tfds.features.Tensor(shape=(None, columns), dtype=np.float32, encoding="bytes", doc=doc)

    plan = {
        "finishes": array(np.uint8),
        "corners": rows(2, "x, z"),
        "floor": tfds.features.Scalar(np.float32, doc="below the camera"),
        "ceiling": rows(4, "the normal and the distance of two planes"),
        "openings": rows(6, ", ".join(Opening._fields)),
    }
    return tfds.features.FeaturesDict(
        {
            "name": tfds.features.Text(),
            "image": tfds.features.Image(shape=(None, None, 3)),
            "camera": tfds.features.Tensor(shape=(6,), dtype=np.float32, doc="focal, cx, cy, yaw, pitch, roll"),
            "distances": tfds.features.Tensor(shape=(6,), dtype=np.float32),
            "type": tfds.features.Scalar(np.int32),
            "keypoints": tfds.features.Tensor(shape=(MAX_KEYPOINTS, 2), dtype=np.float32),
            "surfaces": array(np.uint8),
            "furniture": array(np.uint8),
            "normals": array(np.int8, 3),
            "depth": array(np.float16),
            **({"classes": array(np.uint8)} if with_classes else {}),
            **(plan if with_plan else {}),
        }
    )


def encode(example: Example) -> dict[str, Any]:
    picture = io.BytesIO(example.jpeg or b"")
    if not example.jpeg:
        Image.fromarray(example.image).save(picture, "PNG", compress_level=1)
    room_type, keypoints = -1, np.full((MAX_KEYPOINTS, 2), np.nan, np.float32)
    if example.layout and example.layout.type is not None:
        room_type = example.layout.type
        keypoints[: ROOM_TYPES[room_type].size] = example.layout.keypoints
    return {
        "name": example.name,
        "image": io.BytesIO(picture.getvalue()),
        "camera": np.array(dataclasses.astuple(example.camera)[2:] if example.camera else [np.nan] * 6, np.float32),
        "distances": np.array(example.room.distances if example.room else [np.nan] * 6, np.float32),
        "type": room_type,
        "keypoints": keypoints,
        "surfaces": example.surfaces,
        "furniture": example.furniture,
        "normals": np.round(example.normals * 127).astype(np.int8),
        "depth": example.depth.astype(np.float16),
        "classes": example.classes,
        "finishes": example.finishes,
        **(_encode_plan(example.plan) if example.plan else {}),
    }


def _encode_plan(plan: Plan) -> dict[str, Any]:
    return {
        "corners": plan.corners.astype(np.float32),
        "floor": np.float32(plan.floor),
        "ceiling": plan.ceiling.astype(np.float32),
        "openings": np.array(plan.openings, np.float32).reshape(-1, len(Opening._fields)),
    }


def _decode_plan(record: dict[str, Any]) -> Plan:
    openings = tuple(
        Opening(int(wall), Class(int(kind)), *extent) for wall, kind, *extent in record["openings"].tolist()
    )
    return Plan(record["corners"].astype(float), float(record["floor"]), record["ceiling"].astype(float), openings)


def decode(record: dict[str, Any]) -> Example:
    height, width = record["image"].shape[:2]
    camera = room = layout = None
    if not np.isnan(record["camera"]).any():
        camera = Camera(width, height, *record["camera"].tolist())
    if camera and not np.isnan(record["distances"]).any():
        room = Room(camera, tuple(record["distances"].tolist()))
        layout = room.layout()
    elif (room_type := int(record["type"])) >= 0:
        layout = Layout.from_keypoints(width, height, room_type, record["keypoints"][: ROOM_TYPES[room_type].size])
    maps = record["surfaces"], record["furniture"], record["normals"] / np.float32(127), record["depth"].astype("f4")
    classes, finishes = (record.get(name, np.zeros((1, 1), np.uint8)) for name in ("classes", "finishes"))
    plan = _decode_plan(record) if "corners" in record else None
    return Example(record["name"].decode(), record["image"], camera, room, layout, *maps, classes, finishes, plan)
