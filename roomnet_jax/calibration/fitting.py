"""Fits the confidence's linear models, and measures them by cross-validation."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special
from jaxtyping import Float

from roomnet_jax.calibration.cases import Case
from roomnet_jax.formats.reasons import TRUSTED
from roomnet_jax.predicting.confidence import GOOD, PICTURES, ConfidenceModel

_FALSE_ALARMS = 0.05  # The share of good layouts that may be doubted. On rooms that it has not seen, it is larger.
_SQUASHED_MARGIN = 1.0  # in logits; it spares most true squares, and lets some squashed ones by
_FOLDS = 5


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


def train(cases: Sequence[Case], model_digest: str) -> ConfidenceModel:
    kinds = ["not_a_room" if case.kind == "blank" else case.kind for case in cases]
    classes = np.eye(len(PICTURES))[[PICTURES.index(kind) if kind in PICTURES else 0 for kind in kinds]]
    picture = logistic(np.array([case.features.picture for case in cases], float), classes, decay=30)

    rooms = [case for case in cases if np.isfinite(case.error)]
    features, errors = np.array([case.features.layout for case in rooms]), np.array([case.error for case in rooms])
    # Soft labels tell a small error from a middling one, which ranks the photos better than good or bad alone.
    rank = _binary(features, 1 / (1 + (errors / GOOD) ** 3), decay=50)[:-1]
    slope = _binary((features @ rank)[:, None], errors < GOOD, decay=0.1)[0]
    scores = slope * features @ rank
    good = np.append(slope * rank, -np.quantile(scores[errors < GOOD], _FALSE_ALARMS))
    return ConfidenceModel(model_digest, picture, good, _squashed(cases))


def _squashed(cases: Sequence[Case]) -> Float[np.ndarray, " inputs+1"]:
    squares = [case for case in cases if case.kind in ("square", "squashed")]
    inputs = np.array([case.features.picture for case in squares], float)
    weights = _binary(inputs, np.array([case.kind == "squashed" for case in squares]), decay=30)
    weights[-1] -= _SQUASHED_MARGIN
    return weights


def report(cases: Sequence[Case]) -> str:
    """Markdown tables. Each case is judged by models that saw no picture of its room."""
    folds = {source: index % _FOLDS for index, source in enumerate(sorted({case.source for case in cases}))}
    models = [train([case for case in cases if folds[case.source] != fold], "") for fold in range(_FOLDS)]
    verdicts = [models[folds[case.source]].judge(case.features) for case in cases]
    confidence, doubts = np.array([each[0] for each in verdicts]), np.array(["".join(each[1]) for each in verdicts])
    kinds, errors = np.array([case.kind for case in cases]), np.array([case.error for case in cases])
    rooms, good = np.isfinite(errors), errors < GOOD

    codes = *PICTURES[1:], "squashed", "uncertain"
    groups = {kind: kinds == kind for kind in dict.fromkeys(kinds[~rooms])}
    groups |= {f"{kind}, good layout": good & (kinds == kind) for kind in dict.fromkeys(kinds[rooms])}
    groups |= {"good layout": good, "bad layout": rooms & ~good}
    lines = [f"| Pictures | Number | Below {TRUSTED} | {' | '.join(codes)} |"]
    for name, chosen in groups.items():
        lines.append(_row(name, chosen, confidence < TRUSTED, *(doubts == code for code in codes)))

    edges = 0, TRUSTED, 0.7, 0.9, 1.001
    lines.append("\n| Confidence from | Number | Good layouts | Mean pixel error |")
    for number, low in enumerate(edges[:-1], start=1):
        lines.append(_row(str(low), rooms & (np.digitize(confidence, edges) == number), good, errors))
    return "\n".join(lines)


def _row(name: str, chosen: np.ndarray, *columns: np.ndarray) -> str:
    shares = (f"{column[chosen].mean():.1%}" if chosen.any() else "" for column in columns)
    return f"| {name} | {chosen.sum()} | {' | '.join(shares)} |"
