"""Puts photos in their order round the room.

Each photo's own fit tells its heading against the walls, but not which wall is which. So all that is open is a number
of quarter turns for each photo.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.ndimage
import scipy.sparse.csgraph
from jaxtyping import Bool

from roomnet_jax.surveying import overlaps
from roomnet_jax.surveying.overlaps import PARALLAX, STEP, STEPS, Scores
from roomnet_jax.surveying.poses import Matches
from roomnet_jax.surveying.views import View, wrapped

_JOINED = 6.0
"""The least score at which two groups of photos are taken to overlap."""
_NOT_AGAINST, _PER_NEW_STEP = -10.0, 0.5
_PARALLAX_COST = 3.0
_OFF_SQUARE_COST = 20.0
"""For each photo. One of a slanted or a bare wall has the wrong heading, but only strong evidence may say so."""
_CLOSING = 20.0
"""Most turns go all the way round."""
_TRIES, _DROPPED = 48, 0.25
_QUARTER = STEPS // 4

Covers = Bool[np.ndarray, "views STEPS"]
Group = dict[int, int]
"""For each of its views, by number, how many steps it turns to the left."""


class Joined(NamedTuple):
    views: dict[int, View]
    """The largest group that overlaps, by number, turned to one frame."""
    matches: list[Matches]
    """Between them, by their places in the group."""
    is_guessed: bool
    """Whether some have their places only because they fill the last gap."""


def join(views: Sequence[View]) -> Joined:
    matches = overlaps.find_matches(views)
    scores = with_parallax(overlaps.cell_scores(views) + overlaps.point_scores(views, matches))
    turns = arranged(scores, np.array([overlaps.cover(view) for view in views]))
    turned = [view.turned(turns.get(number, 0) * STEP) for number, view in enumerate(views)]
    kept, places = [], {number: place for place, number in enumerate(sorted(turns))}
    for each in matches:
        first, second = each.views
        agrees = np.abs(wrapped(overlaps.turns_of(each, turned))) < (PARALLAX + 2) * STEP
        if first in turns and second in turns and agrees.sum() >= 5:
            kept.append(Matches((places[first], places[second]), each.pixels[:, agrees]))
    return Joined({number: turned[number] for number in places}, kept, not is_linked(turns, scores))


def with_parallax(scores: Scores) -> Scores:
    """The best score near each angle."""
    leeway = -_PARALLAX_COST * np.linspace(-1, 1, 2 * PARALLAX + 1) ** 2
    return scipy.ndimage.grey_dilation(scores, structure=leeway[None, None], mode="wrap")


def arranged(scores: Scores, covers: Covers) -> Group:
    """The largest group, in the best of several tries.

    One strong false match, as between two lengths of one wallpaper, leads a greedy merging astray. So later tries
    leave some pairs out. Over a dozen photos overlap in so many ways that they need fewer tries.
    """
    rng, tries = np.random.default_rng(0), {}
    for number in range(min(_TRIES, _TRIES * 12**2 // len(scores) ** 2)):
        is_dropped = np.triu(rng.random(scores.shape[:2]) < _DROPPED * bool(number))
        largest, *others = sorted(grouped(scores * ~(is_dropped | is_dropped.T)[..., None]), key=len, reverse=True)
        whole = _squared(closed(_squared(largest), list(map(_squared, others)), scores, covers) or largest)
        worth = sum(_worth(group, scores) for group in (whole, *others) if group is whole or min(group) not in whole)
        covered = _cover(whole, covers)
        tries[worth + _PER_NEW_STEP * covered.sum() + _CLOSING * covered.all()] = whole
    return tries[max(tries)]


def grouped(scores: Scores) -> list[Group]:
    """The two groups that agree best are merged, until none agree.

    The score of a merger sums all pairs across it, so a photo cannot go where another one shows something else.
    """
    scores, is_off_square = scores.copy(), np.arange(STEPS) % _QUARTER > 0
    groups = {number: {number: 0} for number in range(len(scores))}
    while len(groups) > 1:
        pairs = np.array(list(itertools.combinations(groups, 2)))
        sizes = np.array([min(len(groups[first]), len(groups[second])) for first, second in pairs.tolist()])
        gains = scores[tuple(pairs.T)] - _OFF_SQUARE_COST * sizes[:, None] * is_off_square
        pair, turn = np.unravel_index(gains.argmax(), gains.shape)
        if gains[pair, turn] < _JOINED:
            break
        kept, merged = pairs[pair].tolist()
        groups[kept] |= _turned(groups.pop(merged), int(turn))
        scores[kept] += np.roll(scores[merged], turn, axis=-1)
        scores[:, kept] += np.roll(scores[:, merged], -turn, axis=-1)
    return list(groups.values())


def closed(group: Group, others: list[Group], scores: Scores, covers: Covers) -> Group | None:
    """The group with its gap filled by others that do not disagree with it, if they fill all of it.

    A close view of a blank wall says nothing for or against any place.
    """
    while not (covered := _cover(group, covers)).all():
        choices = []
        for other, turn in itertools.product(others, range(0, STEPS, _QUARTER)):
            placed = _turned(other, turn)
            score = sum(scores[i, j, (placed[j] - group[i]) % STEPS] for i in group for j in placed)
            own = _cover(placed, covers)
            new, shared = (own & ~covered).sum(), (own & covered).sum()
            if new and shared and score > _NOT_AGAINST:
                choices.append((score + _PER_NEW_STEP * new, placed, other))
        if not choices:
            return None
        _, placed, other = max(choices, key=lambda choice: choice[0])
        group, others = group | placed, [each for each in others if each is not other]
    return group


def is_linked(group: Group, scores: Scores) -> bool:
    """Whether overlaps that are sure lead from each view to every other."""
    is_sure = [[scores[i, j, (group[j] - group[i]) % STEPS] > _JOINED for j in group] for i in group]
    return bool(scipy.sparse.csgraph.connected_components(np.array(is_sure))[0] == 1)


def _worth(group: Group, scores: Scores) -> float:
    agreement = sum(scores[i, j, (group[j] - group[i]) % STEPS] for i, j in itertools.combinations(group, 2))
    off_square = sum(turn % _QUARTER > 0 for turn in _squared(group).values())
    return agreement - _JOINED * (len(group) - 1) - _OFF_SQUARE_COST * off_square


def _squared(group: Group) -> Group:
    """Turned so that most of its views are square to the axes, and the first turns least."""
    usual = int(np.bincount([turn % _QUARTER for turn in group.values()]).argmax())
    return _turned(group, -usual - _QUARTER * round((group[min(group)] - usual) / _QUARTER))


def _cover(group: Group, covers: Covers) -> Bool[np.ndarray, " STEPS"]:
    return np.any([np.roll(covers[number], -turn) for number, turn in group.items()], axis=0)


def _turned(group: Group, turn: int) -> Group:
    return {number: (own + turn) % STEPS for number, own in group.items()}
