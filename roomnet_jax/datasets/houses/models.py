"""Chooses models from the furniture library, and puts them in a scene."""

import dataclasses

import numpy as np
from jaxtyping import Float

from roomnet_jax.datasets.houses.dice import Dice
from roomnet_jax.datasets.houses.frames import Frame
from roomnet_jax.datasets.houses.library import Library, Model, Part
from roomnet_jax.datasets.houses.materials import Material, Materials
from roomnet_jax.datasets.houses.scene import Scene
from roomnet_jax.geometry.classes import Class

Size = tuple[float, float, float]
"""Width, height and depth."""

_ROLES = {
    Class.BED: ("bed",),
    Class.SEAT: ("sofa", "armchair", "chair", "stool"),
    Class.TABLE: ("nightstand", "coffee table", "table", "desk"),
    Class.STORAGE: ("storage", "fridge"),
    Class.FIXTURE: ("toilet", "basin", "bath"),
    Class.PERSON: ("person",),
}
_CLASS_OF_ROLE = {role: label for label, roles in _ROLES.items() for role in roles}


@dataclasses.dataclass(frozen=True, eq=False)
class Piece:
    """A model at a size and in materials of its own. Its copies look alike."""

    model: Model
    scale: Float[np.ndarray, "3"]
    materials: tuple[Material, ...]

    @property
    def size(self) -> Size:
        width, height, depth = self.scale * self.model.size
        return width, height, depth

    def put(self, scene: Scene, frame: Frame) -> None:
        for part, material in zip(self.model.parts, self.materials, strict=True):
            scene.triangles(frame, part.points * self.scale, material, part.normals, part.uv)


@dataclasses.dataclass(frozen=True, eq=False)
class Models:
    library: Library
    dice: Dice
    materials: Materials

    def choose(self, role: str, least: Size = (0, 0, 0), most: Size = (9, 9, 9), glow: float = 0) -> Piece | None:
        """None if the library has no model of such a size. With `glow`, its pale parts shine."""
        models = self.library.roles.get(role, [])
        fitting = [model for model in models if (model.size >= least).all() and (model.size <= most).all()]
        if not fitting:
            return None
        model, label = self.dice.pick(*fitting), _CLASS_OF_ROLE.get(role, Class.OTHER)
        is_restyled = label in (Class.BED, Class.SEAT, Class.TABLE, Class.STORAGE) and self.dice.chance(0.55)
        materials = tuple(
            self._restyled(label) if is_restyled and self.dice.chance(0.75) else self._own(part, label, glow)
            for part in model.parts
        )
        return Piece(model, self.dice.rng.normal(1, 0.04, 3).astype(np.float32), materials)

    def _restyled(self, label: Class) -> Material:
        if label in (Class.BED, Class.SEAT) and self.dice.chance(0.7):
            return self.materials.cloth(label, patterned=0.25)
        return self.materials.joinery(label, white=0.2)

    def _own(self, part: Part, label: Class, glow: float) -> Material:
        gloss = {Class.FIXTURE: 1, Class.BED: 0, Class.PERSON: 0}.get(label, self.dice.pick(0, 0.4, 1))
        return Material(
            label,
            part.tint.clip(0.06, 0.95),
            part.texture,
            size=0,
            gloss=gloss,
            roughness=self.dice.between(0.03, 0.3),
            glow=glow if part.tint.min() > 0.7 else 0,
        )
