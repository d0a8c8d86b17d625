"""Whether recurrence and deep supervision help (the paper's Tables 5 and 6), at a size that 2 cores can afford.

    python benchmarks/variants.py [--option study] [--runs runs/variants] [VARIANT]...

It needs boxes/small from `roomnet prepare`. It resumes where it stopped, and prints a Markdown table of the scores on
the validation rooms. Each difference from the first variant has a 95% interval, for other rooms and other seeds.
"""

import argparse
import functools
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.stats
from jaxtyping import Float

from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.evaluation import scores
from roomnet_jax.evaluation.baseline import mean_layout
from roomnet_jax.models.roomnet.model import RoomNetModel
from roomnet_jax.training.common import predict_layout
from roomnet_jax.training.flags import load_config

VARIANTS = ("mred", "basic", "mred_2", "mred_last_step")
MEASURES = ("keypoint_error", "pixel_error", "type_accuracy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("variants", nargs="*", default=VARIANTS, help="configs, by name")
    parser.add_argument(
        "--option", default="study", help='the size, as after the colon in --config; "" is the paper\'s'
    )
    parser.add_argument("--runs", type=Path, default=Path("runs/variants"))
    parser.add_argument("--seeds", type=int, default=3, help="at least 2")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    args = parser.parse_args()

    def train(run: tuple[str, int]) -> Path:
        name, seed = run
        workdir = args.runs / f"{name}_{seed}"
        flags = f"--config=configs/{name}.py:{args.option}", f"--config.seed={seed}", f"--workdir={workdir}"
        subprocess.run([sys.executable, "-m", "roomnet_jax.main", *flags], check=True, stdout=sys.stderr)
        return workdir

    first, *others = args.variants
    # The first is in every difference, so it gets more seeds, by the square root of the number of differences.
    seeds = {first: round(args.seeds * max(len(others), 1) ** 0.5)} | dict.fromkeys(others, args.seeds)
    runs = [(name, seed) for name, count in seeds.items() for seed in range(count)]
    with ThreadPoolExecutor(args.jobs) as pool:
        workdirs = dict(zip(runs, pool.map(train, runs), strict=True))

    data = load_config(f"configs/mred.py:{args.option}")[0].data.validation[0]
    examples = [each for each in catalogue.load(data, "validation") if each.layout]
    rooms = catalogue.rooms(data, [each.name for each in examples])
    found = {
        name: np.stack([measure(examples, predictor(workdirs[name, seed])) for seed in range(count)], axis=1)
        for name, count in seeds.items()
    }
    baseline = measure(examples, mean_layout(catalogue.load(data, "train")))

    print(f"{len(examples)} photos of {len(set(rooms))} rooms\n")
    print("| Config |", *(f"{name} | by seed | less `{first}`'s |" for name in MEASURES))
    print("| --- " * (1 + 3 * len(MEASURES)) + "|")
    print("| The mean layout |", *(f"{each.mean():.2f} | | |" for each in baseline))
    for name in seeds:
        cells = []
        for own, other in zip(found[name], found[first], strict=True):
            change = "" if name == first else difference(own, other, rooms)
            cells.append(f"{own.mean():.2f} | {', '.join(f'{each:.2f}' for each in own.mean(1))} | {change} |")
        print(f"| `{name}` |", *cells)


def predictor(workdir: Path) -> Callable[[Example], scores.Prediction]:
    return functools.partial(predict_layout, RoomNetModel.load(workdir))


def measure(examples: list[Example], predict: Callable[[Example], scores.Prediction]) -> list[np.ndarray]:
    found = [scores.score(each, predict(each)) for each in examples]
    return [np.array([getattr(each, name) for each in found]) for name in MEASURES]


def difference(own: Float[np.ndarray, "_ photos"], other: Float[np.ndarray, "_ photos"], rooms: list[str]) -> str:
    """The variance over rooms, paired, plus that over seeds, by Welch's method. Each run's own noise counts in both."""
    changes = own.mean(0) - other.mean(0)
    by_room = np.bincount(np.unique(rooms, return_inverse=True)[1], changes - changes.mean())
    means = own.mean(1), other.mean(1)
    variances = np.array(
        [np.square(by_room).sum() / len(rooms) ** 2, *(each.var(ddof=1) / len(each) for each in means)]
    )
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [len(each) - 1 for each in (by_room, *means)])
    return f"{changes.mean():+.2f} ± {scipy.stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()):.2f}"


if __name__ == "__main__":
    main()
