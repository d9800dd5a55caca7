"""The accuracy figures of docs/learning.md, each a mean over seeds under the default protocol.

python -m benchmarks.learning_accuracy [--batteries CSV] [--perovskites CSV] [--melting CSV]
                                      [--folds CSV ...]

The tables are the Materials Project's battery electrodes, Emery and Wolverton's perovskites, and
Seko et al.'s melting points (a column of formulas, then one of temperatures).
A table for `--folds` has formulas, a target and a `fold` column, as Matbench's tasks do.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import curator
from benchmarks.timing import print_table
from curator import learn

PEROVSKITE_FEATURES = ["EN(A)", "EN(B)", "tG"]
HEADERS = ["Baseline", "Logistic regression", "Tree", "SVM", "SVM, random split"]


def train_with_seeds(table: object, target: str, seeds: int, **options: object) -> list[dict]:
    return [learn.train(table, target, seed=seed, **options).metrics for seed in range(seeds)]


def format_accuracies(results: list[dict]) -> list[str]:
    parts = [
        [metrics["baseline"], *metrics["models"].values(), metrics["models"]["svm"]["random_split"]]
        for metrics in results
    ]
    means = np.mean([[part["accuracy"] for part in run] for run in parts], axis=0)
    return [f"{mean:.4f}" for mean in means]


def score_clusters(path: str, seeds: int) -> Iterator[list]:
    for encoding in ("mendeleev", "onehot", "mendeleev+"):
        options = {"formula": "Formula Discharge", "encoding": encoding}
        table = learn.cluster(path, k=(2, 5), **options).table
        for k in (5, 2):
            yield [
                encoding,
                k,
                *format_accuracies(train_with_seeds(table, f"cluster_{k}", seeds, **options)),
            ]


def score_controls(table: pd.DataFrame, target: str, seeds: int, **options: object) -> None:
    """The chosen model's score with the targets shuffled, and with every row twice."""
    shuffled = [
        learn.train(
            table.assign(**{target: table[target].sample(frac=1, random_state=seed).to_numpy()}),
            target,
            seed=seed,
            **options,
        ).metrics
        for seed in range(seeds)
    ]
    variants = {
        "as it is": train_with_seeds(table, target, seeds, **options),
        "each row twice": train_with_seeds(pd.concat([table, table]), target, seeds, **options),
        "targets shuffled": shuffled,
    }
    metric, rows = "accuracy" if shuffled[0]["classes"] else "r2", []
    for name, results in variants.items():
        best = [metrics["models"][metrics["best"]] for metrics in results]
        parts = (
            [metrics["baseline"] for metrics in results],
            best,
            [metrics["random_split"] for metrics in best],
        )
        wins = [
            model["beats_baseline"] for metrics in results for model in metrics["models"].values()
        ]
        means = (f"{np.mean([scores[metric] for scores in part]):.4f}" for part in parts)
        rows.append([name, *means, f"{sum(wins)} of {len(wins)}"])
    headers = ["Table", "Baseline", "Default split", "Random split", "Beat the baseline"]
    print_table(f"Controls on {target} ({metric})", headers, rows)


def score_folds(table: pd.DataFrame) -> list[str]:
    """The mean score over the folds, and the fraction of rows inside their prediction interval."""
    folds, target, scores = table.pop("fold"), table.columns[-1], []
    for _, test in table.groupby(folds):
        model = learn.train(table.drop(test.index), target)
        result, actual = learn.predict(model, test.drop(columns=target)).table, test[target]
        if "low" in result:
            is_covered = actual.between(result["low"], result["high"])
            scores.append([(result["predicted"] - actual).abs().mean(), is_covered.mean()])
        else:
            is_correct = result["predicted"].str.lower() == actual.astype(str).str.lower()
            scores.append([is_correct.groupby(actual).mean().mean(), np.nan])
    return [f"{mean:.3f}" for mean in np.mean(scores, axis=0)]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    for table in ("--batteries", "--perovskites", "--melting"):
        parser.add_argument(table)
    parser.add_argument("--folds", nargs="+", default=[], metavar="CSV")
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    if options.folds:
        rows = [[Path(path).stem, *score_folds(pd.read_csv(path))] for path in options.folds]
        print_table("Given folds", ["Table", "MAE or balanced accuracy", "Coverage"], rows)
    if options.batteries:
        rows = score_clusters(options.batteries, options.seeds)
        print_table("Ward classes of discharge formulas", ["Encoding", "k", *HEADERS], rows)
    if options.melting:
        table = pd.read_csv(options.melting)
        for search in (None, 20):  # the ensemble, then the tuned models
            score_controls(
                table, table.columns[1], options.seeds, formula=table.columns[0], search=search
            )
    if options.perovskites:
        run, target = curator.curate(options.perovskites, rules="perovskite"), "Lowest distortion"
        score_controls(
            run.clean,
            target,
            options.seeds,
            positive="cubic",
            features=PEROVSKITE_FEATURES,
            search=20,
        )
        results = (
            [
                name,
                *format_accuracies(
                    train_with_seeds(
                        run, target, options.seeds, positive="cubic", features=features, search=20
                    )
                ),
            ]
            for name, features in (
                (", ".join(PEROVSKITE_FEATURES), PEROVSKITE_FEATURES),
                ("all, and the formula", None),
            )
        )
        print_table("Cubic perovskites", ["Features", *HEADERS], results)


if __name__ == "__main__":
    main()
