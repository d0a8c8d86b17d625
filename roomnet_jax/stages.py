"""Trains the global, local and fusion networks in order, and prints their scores: python -m roomnet_jax.stages"""

import argparse
import sys
from collections.abc import Sequence

from roomnet_jax import main as training
from roomnet_jax.errors import needs_extra, run_command
from roomnet_jax.io import buckets

ABLATIONS = ("fusion", "fusion_layout", "fusion_edges", "fusion_vp", "full_no_global")


def main(arguments: Sequence[str]) -> int:
    with needs_extra("train"):
        from roomnet_jax.datasets import catalogue
        from roomnet_jax.evaluation import baseline, normal_scores
        from roomnet_jax.models.normals.pipeline import Pipeline
        from roomnet_jax.training import common, flags

    epilog = "Any --config.FIELD=VALUE goes to every stage. A second run resumes."
    parser = argparse.ArgumentParser("python -m roomnet_jax.stages", description=__doc__, epilog=epilog)
    parser.add_argument("--option", default="", help="small or tiny (default: the published sizes)")
    parser.add_argument("--runs", default="runs", help="the folder for the work folders")
    parser.add_argument("--ablations", action="store_true", help="also train the other rows of the slides' Table 2")
    args, changes = parser.parse_known_args(arguments)

    names = ["global", "local", *ABLATIONS * args.ablations, "full"]
    folders = {name: buckets.path(args.runs) / f"normals_{name}_{args.option}".rstrip("_") for name in names}
    for name, folder in folders.items():
        earlier = [f"--config.runs.{each}={folders[each]}" for each in names[:2] if name not in names[:2]]
        command = [f"--config=configs/normals_{name}.py:{args.option}", f"--workdir={folder}", *earlier, *changes]
        training.main(command)

    config, _ = flags.parse(command)
    sets = common.validation_sets(config, "normals")
    mean = baseline.mean_normals(catalogue.load(config.data.train[0][0], "train", config.machine.data_dir))
    columns = [f"{name}/{measure}" for name in sets for measure in normal_scores.MEASURES]
    print("\n| On validation |", *(f"{column} |" for column in columns))
    print("| --- " * (1 + len(columns)) + "|")
    for name in ["the mean normals", *names]:
        pipeline = Pipeline.load(folders[name]) if name in folders else lambda _: {"normals": mean}
        scores = common.validate_normals(sets, lambda example, run=pipeline: run(example.image)["normals"]).scalars  # type: ignore[misc]
        print(f"| {name} |", *(f"{scores[column]:.1f} |" for column in columns))
    return 0


if __name__ == "__main__":
    sys.exit(run_command(lambda: main(sys.argv[1:])))
