"""The models in Sweet Home 3D's furniture libraries, by the role that each can play in a room."""

import dataclasses
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from jaxtyping import Float, Int, UInt8
from PIL import Image

from roomnet_jax.datasets.houses.textures import SIDE, Texture
from roomnet_jax.errors import RoomNetError
from roomnet_jax.geometry import directions

_MOST_TRIANGLES = 30_000
_LARGEST_FILE = 4e6  # bytes
_NAMES = {
    "bed": r"(iron |day |captain's |bunk |child |baby )?bed|crib|futon",
    "nightstand": r"bedside table",
    "storage": r"wardrobe|cupboard|chest|dresser with drawers|(full )?bookcase|(vertical )?shelves|filing cabinet"
    r"|television cabinet|tv stand|dressing table|high cabinet|locked locker",
    "sofa": r".*sofa( \d seats| bz)?|.*couch",
    "armchair": r".*armchair|puff|armchair ottoman",
    "chair": r"(oak |osaka |plastic |folding |cafe |teck |child |children )?chair( with cushion)?|class seat",
    "stool": r"(bar )?stool|bar chair",
    "coffee table": r"coffee table|rattan table",
    "table": r"(black |oak |round |folding |wooden (alder |teak )?|cafe )?table( with tablecloth| on trestles)?",
    "desk": r"(wooden )?desk( table)?",
    "lamp": r"(desk |little |pedestal vase )?lamp",
    "pendant": r"ceiling (lamp|fan)|chandelier lamp|hanging light|pendant lamp|track lights|fluorescent light"
    r"|rigged fan",
    "plant": r"bamboo|bonsai tree|cactus|.*plant|ficus|flowers|orchids|spathiphyllum|tulips|white lily|yucca",
    "television": r"tv( 16:9)?|wall flat tv|apple i(mac.*|book)|laptop",
    "radiator": r"radiator",
    "toilet": r"toilets unit|bidet",
    "basin": r"washbasin|basin|small lavatory|(double )?vanity",
    "bath": r"(island )?bath|corner bathtub",
    "fridge": r"(large )?fridge|refrigerator",
    "appliance": r"cooker|(large )?stove|(clothes )?washing machine|dryer machine",
    "hood": r"(range )?hood",
    "fireplace": r"fireplace",
    "switch": r"(rounded|square|wall) .*(switch|plug|socket)|thermometer|intercom",
    "hung": r"towel rack|toilet paper dispenser|shower head and faucet|.*clock|dart game|calendar|jacket|dress|suit"
    r"|wall (light|spotlight|hanger|lamp artwork)|air conditioning - internal unit|hanging clothes",
    "person": r"(holding )?(fe)?male|boy|girl",
}
"""For each role, the names of its models. Anything else of a household's is clutter, "small" or "large"."""
_HOUSEHOLD = ("Bathroom", "Bedroom", "Kitchen", "Living room", "Miscellaneous", "Office", "Lights")
_NO_CLUTTER = (
    r"cabinet|island|railing|fence|chimney|curtain|blind|frame|mat|tatami|rug|carpet|shower|glass|sink|bill|door"
)


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    """The triangles of a model that have one material."""

    points: Float[np.ndarray, "triangles 3 3"]
    normals: Float[np.ndarray, "triangles 3 3"]
    uv: Float[np.ndarray, "triangles 3 2"]
    tint: Float[np.ndarray, "3"]
    texture: int
    """Its place in the library's textures, or -1."""


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """It stands on y = 0, centred in x, with its back at z = 0."""

    role: str
    size: Float[np.ndarray, "3"]
    """Width, height and depth."""
    parts: tuple[Part, ...]


@dataclasses.dataclass(frozen=True, eq=False)
class Library:
    roles: dict[str, list[Model]]
    textures: list[Texture]


def read_library(folder: Path) -> Library:
    """From every .sh3f file in a folder or below it."""
    library = Library({}, [])
    for path in sorted(folder.rglob("*.sh3f")):
        try:
            for model in _models(path, library.textures):
                library.roles.setdefault(model.role, []).append(model)
        except (zipfile.BadZipFile, FileNotFoundError, KeyError, ValueError) as error:
            raise RoomNetError(f"{path} is damaged, or is no furniture library of Sweet Home 3D: {error}") from error
    if not library.roles:
        raise RoomNetError(f"The .sh3f files in {folder} hold no furniture that a room can use.")
    return library


def _models(path: Path, textures: list[Texture]) -> Iterator[Model]:
    with tempfile.TemporaryDirectory() as name, zipfile.ZipFile(path) as archive:
        archive.extractall(name)
        for entry in _entries(Path(name) / "PluginFurnitureCatalog.properties"):
            size = np.array([float(entry[key]) for key in ("width", "height", "depth")]) / 100
            role = _role(entry, size)
            file = Path(name) / entry["model"].lstrip("/")
            if not role or file.suffix != ".obj" or file.stat().st_size > _LARGEST_FILE:
                continue
            if parts := _read_parts(file, textures):
                rotation = np.array(entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float).reshape(3, 3)
                yield Model(role, size, _standing(parts, rotation, size))


def _entries(catalogue: Path) -> list[dict[str, str]]:
    """Each line of a catalogue is `key#number=value`."""
    entries: dict[str, dict[str, str]] = {}
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*)$", catalogue.read_text("latin1"), re.MULTILINE):
        entries.setdefault(number, {})[key] = value.strip()
    return list(entries.values())


def _role(entry: dict[str, str], size: np.ndarray) -> str | None:
    name = entry["name"].lower()
    for role, pattern in _NAMES.items():
        if re.fullmatch(pattern, name):
            return role if size.max() < 3.3 else None
    if entry["category"] in _HOUSEHOLD and not re.search(_NO_CLUTTER, name) and 0.09 < size.max() < 2:
        return "small" if size.max() < 0.55 else "large"
    return None


def _read_parts(file: Path, textures: list[Texture]) -> list[Part]:
    """Empty for a model that is too detailed, or that is largely glass or cut-outs, which would be drawn solid."""
    geometries = trimesh.load_scene(file, process=False).geometry.values()
    meshes = [each for each in geometries if isinstance(each, trimesh.Trimesh) and len(each.faces)]
    opaque = [mesh for mesh in meshes if _opacity(mesh) > 0.6]
    count = sum(len(mesh.faces) for mesh in meshes)
    if count > _MOST_TRIANGLES or sum(len(mesh.faces) for mesh in opaque) < count / 2:
        return []
    pictures = [_picture(mesh) for mesh in opaque]
    if any(picture is not None and picture[..., 3].mean() < 200 for picture in pictures):
        return []
    return [_part(mesh, picture, textures) for mesh, picture in zip(opaque, pictures, strict=True)]


def _material(mesh: trimesh.Trimesh) -> Any:
    return getattr(mesh.visual, "material", None)


def _opacity(mesh: trimesh.Trimesh) -> float:
    material = _material(mesh)
    return float(np.ravel(material.kwargs.get("d", 1))[-1]) if material else 1


def _picture(mesh: trimesh.Trimesh) -> UInt8[np.ndarray, "side side 4"] | None:
    material = _material(mesh)
    if not material or not material.image or material.image.width <= 2 or getattr(mesh.visual, "uv", None) is None:
        return None
    return np.array(material.image.convert("RGBA").resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def _part(mesh: trimesh.Trimesh, picture: np.ndarray | None, textures: list[Texture]) -> Part:
    faces: Int[np.ndarray, "triangles 3"] = mesh.faces
    points, normals = mesh.triangles, mesh.vertex_normals[faces]
    if picture is None:
        tint = _material(mesh).diffuse[:3] / 255 if _material(mesh) else np.full(3, 0.8)
        return Part(points, normals, np.zeros((len(faces), 3, 2), np.float32), tint, -1)
    textures.append(picture[::-1, :, :3])
    uv = mesh.visual.uv[faces, :2].clip(-200, 200).astype(np.float32)  # type: ignore[union-attr]
    return Part(points, normals, uv, np.ones(3), len(textures) - 1)


def _standing(parts: list[Part], rotation: np.ndarray, size: np.ndarray) -> tuple[Part, ...]:
    """The parts, turned upright and stretched to the size that the catalogue gives."""
    corners = np.concatenate([part.points for part in parts]).reshape(-1, 3) @ rotation.T
    low = corners.min(0)
    stretch = size / np.maximum(np.ptp(corners, axis=0), 1e-6)

    def stood(part: Part) -> Part:
        points = (part.points @ rotation.T - low) * stretch - (size[0] / 2, 0, 0)
        normals = directions.unit(np.nan_to_num(part.normals @ rotation.T / stretch).astype(np.float32))
        return dataclasses.replace(part, points=points.astype(np.float32), normals=normals)

    return tuple(map(stood, parts))
