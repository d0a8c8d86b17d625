"""The paper's comparison of variants (Tables 4, 5 and 6), at a size that 2 cores can afford.

    python benchmarks/variants.py [--option small] [--runs runs/variants]

It needs hedau and panoramas from `roomnet prepare`. It resumes where it stopped, and prints a Markdown table of each
run's scores on the validation rooms, with the mean layout for a baseline and more seeds of the full model.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from roomnet_jax.datasets import catalogue
from roomnet_jax.datasets.example import Example
from roomnet_jax.evaluation import scores
from roomnet_jax.evaluation.baseline import mean_layout
from roomnet_jax.models.roomnet.model import RoomNetModel
from roomnet_jax.training.flags import load_config

VARIANTS = "basic stacked stacked_skips feedback mred_2_last_step mred_2 mred_last_step mred_feedback mred"
MEASURES = ("keypoint_error", "pixel_error", "type_accuracy")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--option", default="small", help='the size, as after the colon in --config; "" is the paper\'s'
    )
    parser.add_argument("--runs", type=Path, default=Path("runs/variants"))
    parser.add_argument("--seeds", type=int, default=3, help="for the full model")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    args = parser.parse_args()
    runs = [(name, 0) for name in VARIANTS.split()] + [("mred", seed) for seed in range(1, args.seeds)]

    def train(run: tuple[str, int]) -> Path:
        name, seed = run
        workdir = args.runs / f"{name}_{seed}"
        flags = f"--config=configs/{name}.py:{args.option}", f"--config.seed={seed}", f"--workdir={workdir}"
        subprocess.run([sys.executable, "-m", "roomnet_jax.main", *flags], check=True, stdout=sys.stderr)
        return workdir

    with ThreadPoolExecutor(args.jobs) as pool:
        workdirs = list(pool.map(train, runs))

    names = load_config(f"configs/mred.py:{args.option}")[0].data.validation
    sets = {name: [each for each in catalogue.load(name, "validation") if each.layout] for name in names}

    def row(label: str, predictors: list[Callable[[Example], scores.Prediction]]) -> None:
        pairs = zip(predictors, sets.values(), strict=True)
        summaries = [
            scores.summarise([scores.score(each, predict(each)) for each in examples]) for predict, examples in pairs
        ]
        print(f"| {label} |", *(f"{summary[m].mean:.1f} |" for summary in summaries for m in MEASURES))

    print("| Model |", *(f"{name} {measure} |" for name in names for measure in MEASURES))
    print("| --- " * (1 + len(names) * len(MEASURES)) + "|")
    row("mean layout", [mean_layout(catalogue.load(name, "train")) for name in names])
    for (name, seed), workdir in zip(runs, workdirs, strict=True):
        model = RoomNetModel.load(workdir)
        row(
            f"`{name}`" + f", seed {seed}" * (seed > 0),
            [lambda example, model=model: scores.Prediction.of(model(example.image).layouts["argmax"])] * len(names),
        )


if __name__ == "__main__":
    main()
