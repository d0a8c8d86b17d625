"""Whether recurrence and deep supervision help (the paper's Tables 5 and 6), at a size that 2 cores can afford.

    python benchmarks/variants.py [--option study] [--runs runs/variants] [VARIANT]...

It needs boxes/small from `roomnet prepare`. It resumes where it stopped, and prints a Markdown table of the scores on
the validation rooms. Each difference from the first variant has a 95% interval, for other rooms and other seeds.
"""

import argparse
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

    def train(run: tuple[int, str]) -> Path:
        seed, name = run
        workdir = args.runs / f"{name}_{seed}"
        flags = f"--config=configs/{name}.py:{args.option}", f"--config.seed={seed}", f"--workdir={workdir}"
        subprocess.run([sys.executable, "-m", "roomnet_jax.main", *flags], check=True, stdout=sys.stderr)
        return workdir

    with ThreadPoolExecutor(args.jobs) as pool:
        workdirs = list(pool.map(train, [(seed, name) for seed in range(args.seeds) for name in args.variants]))

    data = load_config(f"configs/mred.py:{args.option}")[0].data.validation[0]
    examples = [each for each in catalogue.load(data, "validation") if each.layout]
    rooms = catalogue.rooms(data, [each.name for each in examples])
    by_run = np.array([measure(examples, predictor(RoomNetModel.load(workdir))) for workdir in workdirs])
    by_variant = by_run.reshape(args.seeds, len(args.variants), len(MEASURES), -1).transpose(1, 2, 0, 3)
    baseline = measure(examples, mean_layout(catalogue.load(data, "train")))

    print(f"{len(examples)} photos of {len(set(rooms))} rooms\n")
    print("| Config |", *(f"{name} | by seed | less `{args.variants[0]}`'s |" for name in MEASURES))
    print("| --- " * (1 + 3 * len(MEASURES)) + "|")
    print("| The mean layout |", *(f"{each.mean():.2f} | | |" for each in baseline))
    for name, own in zip(args.variants, by_variant, strict=True):
        cells = []
        for values, first in zip(own, by_variant[0], strict=True):
            change = "" if name == args.variants[0] else difference(values, first, rooms)
            cells.append(f"{values.mean():.2f} | {', '.join(f'{each:.2f}' for each in values.mean(1))} | {change} |")
        print(f"| `{name}` |", *cells)


def predictor(model: RoomNetModel) -> Callable[[Example], scores.Prediction]:
    return lambda example: scores.Prediction.of(model(example.image).layouts[model.spec.decoder])


def measure(examples: list[Example], predict: Callable[[Example], scores.Prediction]) -> list[np.ndarray]:
    found = [scores.score(each, predict(each)) for each in examples]
    return [np.array([getattr(each, name) for each in found]) for name in MEASURES]


def difference(
    own: Float[np.ndarray, "seeds photos"], other: Float[np.ndarray, "seeds photos"], rooms: list[str]
) -> str:
    """The variance over rooms, paired, plus that over seeds, by Welch's method. Each run's own noise counts in both."""
    changes = own.mean(0) - other.mean(0)
    by_room = np.bincount(np.unique(rooms, return_inverse=True)[1], changes - changes.mean())
    seeds = len(own)
    variances = np.array(
        [np.square(by_room).sum() / len(rooms) ** 2, *(np.var([own.mean(1), other.mean(1)], 1, ddof=1) / seeds)]
    )
    freedom = variances.sum() ** 2 / np.sum(variances**2 / (len(by_room) - 1, seeds - 1, seeds - 1))
    return f"{changes.mean():+.2f} ± {scipy.stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()):.2f}"


if __name__ == "__main__":
    main()
