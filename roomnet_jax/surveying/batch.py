"""`roomnet survey`: sorts what the user named into rooms, and surveys each."""

import contextlib
import functools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import tqdm

from roomnet_jax.errors import RoomNetError
from roomnet_jax.formats.photo_search import find_photos
from roomnet_jax.formats.reasons import ESTIMATED
from roomnet_jax.io import photos
from roomnet_jax.predicting import loading
from roomnet_jax.surveying import findings, folders, panoramas
from roomnet_jax.surveying.findings import Picture
from roomnet_jax.surveying.result import Survey
from roomnet_jax.surveying.scale import Known
from roomnet_jax.surveying.surveyor import Surveyor


class _Group(NamedTuple):
    """The pictures of one folder, or those that were named. Its photos are one room, and each panorama another."""

    name: str
    place: Path
    """Below the output folder."""
    paths: list[Path]


def survey_all(sources: Sequence[Path], out: Path, known: Known, model: Path | None) -> int:
    """Returns the number of failures."""
    if out.exists() and not out.is_dir():
        raise RoomNetError(f"{out} is a file, and --out names a folder.")
    groups = _groups(sources)
    is_wide = {path: _has_panoramas_shape(path) for group in groups for path in group.paths}
    for group in groups:
        findings.check_count(sum(not is_wide[path] for path in group.paths), group.name)
    rooms = sum(is_wide.values()) + sum(not all(is_wide[path] for path in group.paths) for group in groups)
    if (known.wall_length or known.given.distance) and rooms > 1 and not _are_one_turn(groups, is_wide):
        raise RoomNetError("--wall-length and --distance are for one room at a time.")

    views, failures = sum(panoramas.VIEWS if each else 1 for each in is_wide.values()), 0
    with tqdm.tqdm(total=views, unit="view", leave=False) as bar:
        surveyor = Surveyor(loading.load(model), lambda: bar.update(bar.n < views))
        for group in groups:
            for place, pictures in _rooms(group, surveyor, known):
                try:
                    failures += not _survey(surveyor, pictures, known, out / place)
                except RoomNetError as error:
                    failures += 1
                    _say(f"roomnet: {place}: {error}")
    return failures


def _groups(sources: Sequence[Path]) -> list[_Group]:
    groups, named = [], list(dict.fromkeys(each for each in sources if not each.is_dir()))
    for path in named:
        if not path.exists():
            raise RoomNetError(f"{path}: no such file or folder")
    if named:
        groups.append(_Group("The list", Path(named[0].resolve().parent.name or "room"), named))
    for folder in filter(Path.is_dir, sources):
        found, problems = find_photos([folder])
        if problems:
            raise RoomNetError(problems[0])
        for subfolder in dict.fromkeys(each.subfolder for each in found):
            paths = [each.photo for each in found if each.subfolder == subfolder]
            groups.append(_Group(str(folder / subfolder), (folder.resolve().name or "room") / subfolder, paths))
    return groups


def _has_panoramas_shape(path: Path) -> bool:
    with contextlib.suppress(RoomNetError), photos.opened(path) as image:
        return panoramas.has_panoramas_shape(image.size)
    return False


def _are_one_turn(groups: list[_Group], is_wide: dict[Path, bool]) -> bool:
    """Photos in a panorama's shape may be."""
    wide = (path for path in is_wide if is_wide[path])
    return len(groups) == 1 and not any(panoramas.goes_all_round(photos.read_photo(path)) for path in wide)


def _rooms(group: _Group, surveyor: Surveyor, known: Known) -> Iterator[tuple[Path, list[Picture]]]:
    turn, look = [], functools.partial(surveyor.look_at, fov=known.given.fov)
    for path in group.paths:
        picture = findings.or_left_out(look, path, str(path))
        if picture.panorama:
            yield group.place.parent / (path.stem.strip(". ") or "room"), [picture]
        else:
            turn.append(picture)
            findings.check_count(len(turn), group.name)
    if turn:
        yield group.place, turn


def _survey(surveyor: Surveyor, pictures: list[Picture], known: Known, folder: Path) -> bool:
    survey = surveyor.survey(pictures, known)
    for photo in survey.photos:
        if photo.left_out:
            _say(f"roomnet: {photo.path} is left out. {photo.left_out}")
    if not any(picture.size for picture in pictures):
        return False
    folder = folders.write(survey, [Path(picture.path or "") for picture in pictures], folder)
    for code, reason in zip(survey.warnings, survey.reasons, strict=True):
        if code != "photos_left_out":
            _say(f"roomnet: {folder}: {reason}")
    if survey.corners is not None:
        tqdm.tqdm.write(f"{_in_words(survey)}\nResults are in {folder}")
    return survey.corners is not None


def _in_words(survey: Survey) -> str:
    facts = [f"{len(survey.walls)} wall{'s' * (len(survey.walls) > 1)}"]
    sizes = (
        ("floor", survey.floor_area_m2, survey.floor_area_range_m2, "m²"),
        ("height", survey.height_m, survey.height_range_m, "m"),
    )
    for name, value, ends, unit in sizes:
        if value and ends:
            facts.append(f"{name} {value:.2f} {unit}" + (f" ({ends[0]:.2f} to {ends[1]:.2f})" * (ends[0] != ends[1])))
    advice = f" {ESTIMATED} --wall-length makes them truer." * (survey.scale == "picture")
    return f"{', '.join(facts)}, confidence {survey.confidence:.2f}.{advice}"


def _say(message: str) -> None:
    tqdm.tqdm.write(message, file=sys.stderr)
