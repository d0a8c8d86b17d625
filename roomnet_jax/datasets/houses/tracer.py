# mypy: ignore-errors
# ruff: noqa: UP018, RUF046
"""A path tracer in NVIDIA Warp, for a GPU or a CPU. Light is traced apart from colour, and then smoothed.

Each pixel has 2×2 samples of colour and geometry. Only the first traces light, which is most of the work.
Warp's kernels are Python in form only: their types are not mypy's, and a variable that a loop changes must be
declared as `float(0.0)` or `int(0)`.
"""

import numpy as np
import warp as wp

from roomnet_jax.datasets.houses.materials import Optics
from roomnet_jax.datasets.houses.scene import Beam

wp.set_module_options({"enable_backward": False, "fast_math": True})

_MIRROR, _CLEAR, _DAYLIGHT = (wp.constant(int(each)) for each in (Optics.MIRROR, Optics.CLEAR, Optics.DAYLIGHT))
_DOWNWARD, _WINDOW = (wp.constant(int(each)) for each in (Beam.DOWNWARD, Beam.WINDOW))
_FAR = wp.constant(40.0)
_CLEARANCE = wp.constant(0.002)
"""A ray starts this far off the surface that it leaves."""


@wp.struct
class Surface:
    """A `Material`, with its tint in linear light."""

    tint: wp.vec3
    texture: int
    size: float
    turn: float
    gloss: float
    roughness: float
    metal: float
    glow: float
    optics: int


@wp.struct
class Lamp:
    """A `Light`."""

    beam: int
    position: wp.vec3
    power: wp.vec3
    radius: float
    across: wp.vec3
    up: wp.vec3


@wp.struct
class World:
    mesh: wp.uint64
    normals: wp.array(dtype=wp.vec3)
    uv: wp.array(dtype=wp.vec2)
    material_of_face: wp.array(dtype=wp.int32)
    materials: wp.array(dtype=Surface)
    lamps: wp.array(dtype=Lamp)
    textures: wp.array3d(dtype=wp.vec3ub)
    to_sun: wp.vec3
    sunlight: float
    ambient: float
    flash: float


@wp.struct
class Hit:
    material: int
    """-1 for a miss."""
    point: wp.vec3
    normal: wp.vec3
    face_normal: wp.vec3
    colour: wp.vec3


@wp.struct
class Sample:
    """The first three describe what the camera's ray meets. The rest describe what shows there, even in a mirror."""

    material: int
    depth: float
    normal: wp.vec3
    shown_point: wp.vec3
    shown_normal: wp.vec3
    albedo: wp.vec3
    sharp_light: wp.vec3
    """Glow, sun and flash, which have no noise to smooth."""


@wp.struct
class Lighting:
    direct: wp.vec3
    bounced: wp.vec3
    reflected: wp.vec3


@wp.func
def _texel(world: World, texture: int, row: int, column: int) -> wp.vec3:
    value = world.textures[texture, row & 255, column & 255]
    return wp.vec3(float(value[0]), float(value[1]), float(value[2])) / 255.0


@wp.func
def _bilinear(world: World, texture: int, uv: wp.vec2) -> wp.vec3:
    x = 256.0 * uv[0] - 0.5
    y = 256.0 * uv[1] - 0.5
    column = int(wp.floor(x))
    row = int(wp.floor(y))
    low = wp.lerp(_texel(world, texture, row, column), _texel(world, texture, row, column + 1), x - wp.floor(x))
    high = wp.lerp(
        _texel(world, texture, row + 1, column), _texel(world, texture, row + 1, column + 1), x - wp.floor(x)
    )
    return wp.lerp(low, high, y - wp.floor(y))


@wp.func
def _projected_uv(surface: Surface, point: wp.vec3, normal: wp.vec3) -> wp.vec2:
    """Along whichever of the world's axes the surface faces."""
    p = point / surface.size
    if wp.abs(normal[1]) > 0.65:
        cos = wp.cos(surface.turn)
        sin = wp.sin(surface.turn)
        return wp.vec2(cos * p[0] + sin * p[2], cos * p[2] - sin * p[0])
    return wp.vec2(wp.where(wp.abs(normal[0]) > wp.abs(normal[2]) + 0.01, p[2], p[0]), p[1])


@wp.func
def _cast(world: World, origin: wp.vec3, direction: wp.vec3) -> Hit:
    hit = Hit()
    hit.material = -1
    query = wp.mesh_query_ray(world.mesh, origin, direction, _FAR)
    if not query.result:
        return hit
    hit.material = world.material_of_face[query.face]
    hit.point = origin + query.t * direction
    hit.face_normal = -wp.sign(wp.dot(query.normal, direction)) * wp.normalize(query.normal)

    first = 3 * query.face
    w = 1.0 - query.u - query.v
    normal = wp.normalize(
        query.u * world.normals[first] + query.v * world.normals[first + 1] + w * world.normals[first + 2]
    )
    agreement = wp.dot(normal, hit.face_normal)
    hit.normal = wp.where(wp.abs(agreement) > 0.6, wp.sign(agreement) * normal, hit.face_normal)

    surface = world.materials[hit.material]
    hit.colour = surface.tint
    if surface.texture >= 0:
        uv = query.u * world.uv[first] + query.v * world.uv[first + 1] + w * world.uv[first + 2]
        if surface.size > 0.0:
            uv = _projected_uv(surface, hit.point, hit.face_normal)
        value = _bilinear(world, surface.texture, uv)
        hit.colour = wp.cw_mul(surface.tint, wp.cw_mul(value, value))
    return hit


@wp.func
def _optics_of(world: World, face: int) -> int:
    return world.materials[world.material_of_face[face]].optics


@wp.func
def _leaving(hit: Hit) -> wp.vec3:
    return hit.point + _CLEARANCE * hit.face_normal


@wp.func
def _random_direction(seed: int, stream: int) -> wp.vec3:
    state = wp.rand_init(seed, stream)
    return wp.sample_unit_sphere_surface(state)


@wp.func
def _direct_light(world: World, hit: Hit, seed: int) -> wp.vec3:
    """One shadow ray, to a lamp that is drawn in proportion to what it would give."""
    state = wp.rand_init(seed)
    offset = _random_direction(seed, 1)
    across = wp.randf(state)
    up = wp.randf(state)
    total = float(0.0)
    target = wp.vec3()
    colour = wp.vec3()
    for number in range(world.lamps.shape[0]):
        lamp = world.lamps[number]
        point = lamp.position + lamp.radius * offset + across * lamp.across + up * lamp.up
        way = wp.normalize(point - hit.point)
        share = lamp.power[1] * wp.max(wp.dot(way, hit.normal), 0.0) / (wp.length_sq(point - hit.point) + 0.25)
        if lamp.beam == _WINDOW:
            share *= wp.max(-wp.dot(way, wp.normalize(wp.cross(lamp.across, lamp.up))), 0.0)
        elif lamp.beam == _DOWNWARD:
            share *= wp.smoothstep(0.3, 0.8, way[1])
        total += share
        if share > 0.0 and wp.randf(state) * total <= share:
            target = point
            colour = lamp.power / lamp.power[1]
    if total <= 0.0:
        return wp.vec3()
    path = target - _leaving(hit)
    blocker = wp.mesh_query_ray(world.mesh, _leaving(hit), wp.normalize(path), wp.length(path) - 0.02)
    if not blocker.result:
        return total * colour
    return wp.where(_optics_of(world, blocker.face) == _CLEAR, total * colour, wp.vec3())


@wp.func
def _bounced_light(world: World, hit: Hit, seed: int) -> wp.vec3:
    """Two bounces, with an ambient light for all later ones. It fades in corners."""
    total = wp.vec3()
    throughput = wp.vec3(1.0)
    origin = _leaving(hit)
    normal = 1.0 * hit.normal
    for bounce in range(2):
        near = _cast(world, origin, wp.normalize(normal + 0.999 * _random_direction(seed, 2 + bounce)))
        if near.material < 0:
            return total
        origin = _leaving(near)
        normal = 1.0 * near.normal
        throughput = wp.cw_mul(throughput, wp.lerp(near.colour, wp.vec3(near.colour[1]), 0.4))
        light = _direct_light(world, near, seed + 2 + bounce)
        total += wp.cw_mul(throughput, light / (1.0 + 0.3 * light[1]))
        openness = wp.min(wp.length(near.point - hit.point) / 0.5, 1.0)
        total += wp.lerp(throughput, wp.vec3(0.5), 0.6) * (0.5 * world.ambient * openness)
    return total


@wp.func
def _glow(world: World, hit: Hit) -> wp.vec3:
    surface = world.materials[hit.material]
    if surface.optics == _DAYLIGHT:  # The brighter the day, the more washed out the view.
        return (hit.colour + wp.vec3(0.04 * surface.glow)) * surface.glow * 0.6
    return hit.colour * surface.glow


@wp.func
def _reflected_light(world: World, hit: Hit, direction: wp.vec3, seed: int) -> wp.vec3:
    surface = world.materials[hit.material]
    facing = wp.clamp(-wp.dot(direction, hit.normal), 0.0, 1.0)
    fresnel = surface.gloss * (0.04 + 0.55 * wp.pow(1.0 - facing, 5.0))
    if fresnel + surface.metal <= 0.0:
        return wp.vec3()
    way = direction + 2.0 * facing * hit.normal + surface.roughness * _random_direction(seed, 5)
    other = _cast(world, _leaving(hit), wp.normalize(way))
    if other.material < 0:
        return wp.vec3()
    light = _direct_light(world, other, seed + 5) + wp.vec3(0.1 + 0.6 * world.ambient)
    seen = 2.0 * _glow(world, other) + wp.cw_mul(other.colour, light)
    return wp.cw_mul(seen / (1.0 + 0.08 * seen[1]), wp.vec3(fresnel) + surface.metal * hit.colour)


@wp.func
def _sunlight(world: World, hit: Hit, seed: int) -> float:
    strength = world.sunlight * wp.dot(world.to_sun, hit.normal)
    if strength > 0.0:
        way = wp.normalize(world.to_sun + 0.008 * _random_direction(seed, 6))
        query = wp.mesh_query_ray(world.mesh, _leaving(hit), way, _FAR)
        if query.result:
            return wp.where(_optics_of(world, query.face) == _DAYLIGHT, strength, 0.0)
    return 0.0


@wp.kernel
def trace(
    world: World,
    eye: wp.vec3,
    to_ray: wp.mat33,
    seed: int,
    samples: wp.array2d(dtype=Sample),
    lighting: wp.array2d(dtype=Lighting),
):
    row, column = wp.tid()
    side = samples.shape[0]
    own_seed = seed + 16 * (row * side + column)
    ray = to_ray * wp.vec3((float(column) + 0.5) / float(side), (float(row) + 0.5) / float(side), 1.0)

    # Follow the ray through glass and off mirrors.
    sample = Sample()
    sample.material = -1
    hit = Hit()
    direction = wp.normalize(ray)
    origin = 1.0 * eye
    transmitted = float(1.0)
    passes = int(0)
    while passes < 4:
        passes += 1
        hit = _cast(world, origin, direction)
        if hit.material < 0:
            break
        optics = world.materials[hit.material].optics
        if optics != _CLEAR and sample.material < 0:
            sample.material = hit.material
            sample.normal = hit.normal
            sample.depth = wp.length(hit.point - eye) / wp.length(ray)
        if optics == _MIRROR:
            direction = direction - 2.0 * wp.dot(direction, hit.face_normal) * hit.face_normal
        elif optics != _CLEAR:
            break
        origin = hit.point + _CLEARANCE * direction
        transmitted *= 0.88

    if hit.material >= 0:
        surface = world.materials[hit.material]
        sample.shown_point = hit.point
        sample.shown_normal = hit.normal
        if surface.optics != _DAYLIGHT:
            sample.albedo = transmitted * (1.0 - surface.metal) * hit.colour
        flash = world.flash * wp.max(-wp.dot(direction, hit.normal), 0.0) / (wp.length_sq(hit.point - eye) + 2.0)
        sample.sharp_light = transmitted * _glow(world, hit) + (flash + _sunlight(world, hit, own_seed)) * sample.albedo
        if row % 2 == 0 and column % 2 == 0:
            light = Lighting()
            light.direct = (_direct_light(world, hit, own_seed) + _direct_light(world, hit, own_seed + 1)) / 2.0
            light.bounced = _bounced_light(world, hit, own_seed)
            light.reflected = transmitted * _reflected_light(world, hit, direction, own_seed)
            lighting[row // 2, column // 2] = light
    samples[row, column] = sample


@wp.kernel
def smooth(
    points: wp.array2d(dtype=wp.vec3),
    normals: wp.array2d(dtype=wp.vec3),
    noisy: wp.array2d(dtype=Lighting),
    step: int,
    smoothed: wp.array2d(dtype=Lighting),
):
    """One pass of an à-trous filter that stays on a surface. Wide steps smooth only the bounced light."""
    row, column = wp.tid()
    last = noisy.shape[0] - 1
    normal = normals[row, column]
    direct = wp.vec3()
    bounced = wp.vec3()
    reflected = wp.vec3()
    total = float(1e-6)
    for down in range(-1, 2):
        for right in range(-1, 2):
            r = wp.clamp(row + down * step, 0, last)
            c = wp.clamp(column + right * step, 0, last)
            off_plane = wp.dot(points[r, c] - points[row, column], normal) / 0.008
            weight = wp.exp(14.0 * (wp.dot(normal, normals[r, c]) - 1.0) - off_plane * off_plane)
            weight /= float((1 + down * down) * (1 + right * right))
            direct += weight * noisy[r, c].direct
            bounced += weight * noisy[r, c].bounced
            reflected += weight * noisy[r, c].reflected
            total += weight
    light = Lighting()
    light.direct = wp.where(step < 4, direct / total, noisy[row, column].direct)
    light.bounced = bounced / total
    light.reflected = wp.where(step < 4, reflected / total, noisy[row, column].reflected)
    smoothed[row, column] = light


@wp.kernel
def shade(samples: wp.array2d(dtype=Sample), lighting: wp.array2d(dtype=Lighting), image: wp.array2d(dtype=wp.vec3)):
    """A sample takes the light of whichever lit sample beside it lies most nearly on its own surface."""
    row, column = wp.tid()
    last = lighting.shape[0] - 1
    sample = samples[row, column]
    least = float(1e9)
    best_row = int(0)
    best_column = int(0)
    for down in range(row % 2 + 1):
        for right in range(column % 2 + 1):
            r = wp.min(row // 2 + down, last)
            c = wp.min(column // 2 + right, last)
            lit = samples[2 * r, 2 * c]
            unlike = wp.abs(wp.dot(lit.shown_point - sample.shown_point, sample.shown_normal)) / 0.02
            unlike += 4.0 * (1.0 - wp.dot(lit.shown_normal, sample.shown_normal))
            if unlike < least:
                least = unlike
                best_row = r
                best_column = c
    light = lighting[best_row, best_column]
    value = wp.cw_mul(sample.albedo, light.direct + light.bounced) + light.reflected + sample.sharp_light
    image[row, column] = value / (1.0 + 0.15 * value[1])


def records(kind: type, rows: list[dict]) -> wp.array:
    """An array of one of the structs here."""
    values = np.zeros(len(rows), kind.numpy_dtype())
    for name in values.dtype.names:
        values[name] = [row[name] for row in rows]
    return wp.array(values, kind)
