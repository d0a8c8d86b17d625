"""Fits the confidence's linear models, and measures them by cross-validation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.optimize
import scipy.special
from jaxtyping import Float

from roomnet_jax.formats.reasons import TRUSTED
from roomnet_jax.inference.confidence import GOOD, TYPES, Clues, Judge
from roomnet_jax.inference.signs import DISAGREEMENTS

_SCENES = {"not_a_room": 1, "blank": 1, "panorama": 2}
_FALSE_ALARMS = 0.03  # The share of well-fitted boxes that may be called no box.
_FOLDS = 5


class Case(NamedTuple):
    kind: str
    source: str
    """The same for all pictures of one room."""
    clues: Clues
    error: float
    """The share of pixels that are wrong, or NaN where there is no box to compare with."""


def logistic(
    inputs: Float[np.ndarray, "cases inputs"], chances: Float[np.ndarray, "cases classes"], decay: float
) -> Float[np.ndarray, "inputs+1 classes"]:
    """Multinomial regression on standardised inputs. The matrix is for the inputs as they are, with its bias last."""
    mean, spread = inputs.mean(0), inputs.std(0) + 1e-6
    x = np.c_[(inputs - mean) / spread, np.ones(len(inputs))]
    decays = np.r_[np.full(len(mean), decay), 1e-3][:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        matrix = flat.reshape(x.shape[1], -1)
        logs = scipy.special.log_softmax(x @ matrix, 1)
        gradient = x.T @ (np.exp(logs) - chances) + decays * matrix
        return np.sum(decays * matrix**2) / 2 - np.sum(chances * logs), gradient.ravel()

    start = np.zeros(x.shape[1] * chances.shape[1])
    matrix = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x.reshape(x.shape[1], -1)
    return np.vstack([matrix[:-1] / spread[:, None], matrix[-1] - (mean / spread) @ matrix[:-1]])


def _binary(inputs: np.ndarray, truth: np.ndarray, decay: float) -> Float[np.ndarray, " inputs+1"]:
    return logistic(inputs, np.c_[1 - truth, truth], decay) @ (-1, 1)


def train(cases: Sequence[Case], layout: str) -> Judge:
    classes = np.eye(3)[[_SCENES.get(case.kind, 0) for case in cases]]
    scene = logistic(np.array([case.clues.scene for case in cases], float), classes, decay=100)

    signs, types = (np.array([getattr(case.clues, name) for case in cases]) for name in ("signs", "type"))
    errors, odd = np.array([case.error for case in cases]), np.array([case.kind == "not_a_box" for case in cases])
    rooms, fitted = np.isfinite(errors), errors < GOOD
    # The views that are no box are wide ones, so the signs that only describe the view would mislead.
    disagreements = signs * (np.arange(signs.shape[1]) < DISAGREEMENTS)
    not_a_box = _binary(disagreements[odd | rooms], odd[odd | rooms], decay=30)
    not_a_box[-1] = -np.quantile(signs[fitted] @ not_a_box[:-1], 1 - _FALSE_ALARMS)

    # Soft labels tell a small error from a middling one, which ranks the photos better than good or bad alone.
    signs, types, errors, fitted = signs[rooms], types[rooms], errors[rooms], fitted[rooms]
    rank = _binary(signs, 1 / (1 + (errors / (0.6 * GOOD)) ** 2), decay=30)[:-1]
    (slope, bias), by_type = _binary((signs @ rank)[:, None], fitted, decay=0.1), np.zeros(TYPES)
    logits = signs @ rank * slope + bias
    for _ in range(10):  # Newton's steps for each type's own offset, which stays near 0 for a rare type.
        chances = scipy.special.expit(logits + by_type[types])
        pull, firmness = (np.bincount(types, each, TYPES) for each in (fitted - chances, chances * (1 - chances)))
        by_type += (pull - 4 * by_type) / (firmness + 4)
    return Judge(layout, scene, not_a_box, np.append(rank * slope, bias), by_type)


def report(cases: Sequence[Case]) -> str:
    """Markdown tables. Each case is judged by models that saw no picture of its room."""
    folds = {source: index % _FOLDS for index, source in enumerate(sorted({case.source for case in cases}))}
    judges = [train([case for case in cases if folds[case.source] != fold], "") for fold in range(_FOLDS)]
    verdicts = [judges[folds[case.source]].weigh(case.clues) for case in cases]
    confidence, doubts = np.array([each[0] for each in verdicts]), np.array([each[1] or "" for each in verdicts])
    kinds, errors = np.array([case.kind for case in cases]), np.array([case.error for case in cases])
    types, rooms, good = np.array([case.clues.type for case in cases]), np.isfinite(errors), errors < GOOD

    codes = "not_a_room", "panorama", "not_a_box", "uncertain"
    groups = {kind: kinds == kind for kind in dict.fromkeys(kinds[~rooms])}
    groups |= {f"{kind}, good layout": good & (kinds == kind) for kind in dict.fromkeys(kinds[rooms])}
    groups["bad layout"] = rooms & ~good
    lines = [f"| Pictures | Number | Below {TRUSTED} | {' | '.join(codes)} |"]
    for name, chosen in groups.items():
        shares = [np.mean(confidence[chosen] < TRUSTED), *(np.mean(doubts[chosen] == code) for code in codes)]
        lines.append(f"| {name} | {chosen.sum()} | {' | '.join(f'{share:.1%}' for share in shares)} |")

    edges = 0, TRUSTED, 0.7, 0.9, 1.001
    groups = {f"confidence from {low}": np.digitize(confidence, edges) == n + 1 for n, low in enumerate(edges[:-1])}
    groups |= {f"type {each}": types == each for each in np.unique(types[rooms])}
    groups |= {kind: kinds == kind for kind in dict.fromkeys(kinds[rooms])}
    lines.append("\n| Rooms | Number | Mean confidence | Good | Error of the least confident quarter | Of the rest |")
    for name, chosen in groups.items():
        if (count := (chosen := chosen & rooms).sum()) >= 12:
            worst, rest = np.split(errors[chosen][confidence[chosen].argsort()], [count // 4])
            shares = [confidence[chosen].mean(), good[chosen].mean(), worst.mean(), rest.mean()]
            lines.append(f"| {name} | {count} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    return "\n".join(lines)
