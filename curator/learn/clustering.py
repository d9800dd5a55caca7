"""The `cluster` entry point: Ward clustering of a table's compositions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score, silhouette_score

from curator._utils.parallel import limit_native_threads, parallel_map_with_progress
from curator._utils.text import format_count
from curator.errors import InputError
from curator.learn.encoding import build_material_features, list_feature_notes, scale_features
from curator.learn.estimators.ward import MICRO_CLUSTER_COUNT, cluster_by_ward, compute_centroids
from curator.learn.features.encodings import Compositions, factorize_rows, normalize_amounts
from curator.learn.output import (
    ExtendedTable,
    SummarizedResult,
    collect_input_paths,
    write_result_files,
)
from curator.learn.reports.summaries import format_clustering_summary
from curator.learn.selection.splits import subsample_rows
from curator.source import load_source

MAX_CLUSTER_COUNT = 100  # bounds the size of the report
MAX_SILHOUETTE_ROWS = 5000  # the silhouette is quadratic in the rows
DOMINANT_CLUSTER_FRACTION = 0.95  # above it, the other clusters are outliers
TYPICAL_FORMULA_COUNT = 3  # listed per cluster
AMOUNT_DECIMALS = 6  # of the mean composition in metrics.json


@dataclass(repr=False)
class ClusteringResult(SummarizedResult):
    """The result of `cluster`.

    Attributes
    ----------
    metrics : dict
        The content of metrics.json.
    """

    metrics: dict[str, Any]
    extended: ExtendedTable
    values: np.ndarray
    labels: dict[int, np.ndarray]
    """Per cluster count, the 0-based label of each encoded row."""

    @property
    def table(self) -> pd.DataFrame:
        """The input with a column `cluster_K` for each k; cluster 1 is the largest."""
        return self.extended.table

    def summary(self) -> str:
        return format_clustering_summary(self.metrics)

    def save(self, output_directory: str | Path, *, force: bool = False) -> None:
        """Write clustered.csv, metrics.json and report.html.

        Parameters
        ----------
        output_directory : str or Path
            The directory to write.
        force : bool
            Overwrite an existing output that curator did not write.
        """
        from curator.learn.reports.pages import render_clustering_page

        files = {
            "clustered.csv": self.extended.to_text_frame(),
            "metrics.json": self.metrics,
            "report.html": render_clustering_page(
                self.metrics, self.extended.source.name, self.values, self.labels
            ),
        }
        write_result_files(
            output_directory,
            "cluster",
            files,
            self.extended.source,
            self.extended.input_paths,
            force,
        )


def cluster(
    source: Any,
    formula: str | None = None,
    k: int | Sequence[int] = (2, 5),
    *,
    seed: int = 0,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
    **options: Any,
) -> ClusteringResult:
    """Cluster the rows of a table by composition, with Ward's method.

    Parameters
    ----------
    source : str, Path, DataFrame, list of str or Result
        A table file, a run directory, a DataFrame, formulas or the result of `curator.curate`.
    formula : str, optional
        The formula column; by default the one in the rules or the one detected.
    k : int or sequence of int
        The cluster counts, each from 2 to 100.
    seed : int
        The seed of all random choices.
    sheet, header, decimal, text_encoding : str, optional
        How to read a file, as in `curator.curate`.
    **options
        The feature options of `encode`.

    Returns
    -------
    ClusteringResult
        The labels and their quality scores.

    Raises
    ------
    InputError
        If `k` is out of range or not below the number of distinct materials.

    Examples
    --------
    >>> cluster(["FeO", "Fe2O3", "Fe3O4", "NaCl"], k=2, fractions=True).table["cluster_2"].tolist()
    [1, 1, 1, 2]
    """
    cluster_counts = sorted(set(np.atleast_1d(k).tolist()))
    if not cluster_counts or not set(cluster_counts) <= set(range(2, MAX_CLUSTER_COUNT + 1)):
        raise InputError(f"`k=` must be a whole number from 2 to {MAX_CLUSTER_COUNT}.")
    loaded = load_source(
        source, sheet=sheet, header=header, decimal=decimal, encoding=text_encoding
    )
    features = build_material_features(loaded, formula, **options)
    rows, notes, spec = features.frame.index, list_feature_notes(loaded, features), features.spec
    compositions, values = features.compositions, scale_features(features).to_numpy()
    del features  # as large as `values`
    values = np.ascontiguousarray(values)
    if (distinct_count := int(factorize_rows(values).max()) + 1) <= cluster_counts[-1]:
        materials = format_count(distinct_count, "distinct material")
        problem = f"{materials} cannot make {cluster_counts[-1]} classes."
        raise InputError(problem, "Set `k=` below the number of materials.", loaded.name)
    with limit_native_threads():
        labelings, is_exact = cluster_by_ward(values, cluster_counts, seed)
    if not is_exact:
        notes.append(
            f"Approximate: the rows were first gathered into {MICRO_CLUSTER_COUNT:,} small"
            " clusters, which Ward's method then merged."
        )
    if (
        spec.encoding == "mendeleev"
        and not spec.fractions
        and (labelings[0] == 0).mean() > DOMINANT_CLUSTER_FRACTION
    ):
        notes.append(
            "A few formulas with large amounts make a class of their own."
            " With --fractions, the size of the formula unit does not count."
        )
    if len(values) > MAX_SILHOUETTE_ROWS:
        notes.append(f"The silhouette is that of a sample of {MAX_SILHOUETTE_ROWS:,} rows.")
    assert compositions is not None
    codes = compositions.codes[loaded.frame.index.get_indexer(rows)]

    def describe_labeling(labels: np.ndarray) -> dict[str, Any]:
        return _score_clustering(values, labels, seed) | {
            "classes": _describe_clusters(compositions, codes, labels)
        }

    metrics = {
        "column": spec.structure or spec.formula,
        "encoding": spec.encoding,
        "fractions": spec.fractions,
        "rows": len(values),
        "left_out": len(loaded.frame) - len(values),
        "exact": is_exact,
        "seed": seed,
        "clusterings": dict(
            zip(
                map(str, cluster_counts),
                parallel_map_with_progress(describe_labeling, labelings, "Scoring"),
                strict=True,
            )
        ),
        "notes": notes,
    }
    labels = dict(zip(cluster_counts, labelings, strict=True))
    added = pd.DataFrame(
        {f"cluster_{count}": labeling + 1 for count, labeling in labels.items()},
        rows,
        dtype="Int64",
    )
    extended = ExtendedTable(loaded, added, notes, collect_input_paths(source), "cluster")
    return ClusteringResult(metrics, extended, values, labels)


def _score_clustering(values: np.ndarray, labels: np.ndarray, seed: int) -> dict[str, float]:
    sample = subsample_rows(np.arange(len(values)), MAX_SILHOUETTE_ROWS, seed, labels)
    return {
        "silhouette": float(silhouette_score(values[sample], labels[sample])),
        "calinski_harabasz": float(calinski_harabasz_score(values, labels)),
        "davies_bouldin": float(davies_bouldin_score(values, labels)),
    }


def _describe_clusters(
    compositions: Compositions, codes: np.ndarray, labels: np.ndarray
) -> list[dict]:
    """Return each cluster's size, mean composition and the formulas nearest to that mean."""
    amounts = compositions.amounts[codes]
    classes = []
    for label, mean in enumerate(compute_centroids(amounts, labels)):
        members = np.unique(codes[labels == label])
        distances = np.abs(
            normalize_amounts(compositions.amounts[members]) - mean / mean.sum()
        ).sum(axis=1)
        typical = members[np.argsort(distances, kind="stable")[:TYPICAL_FORMULA_COUNT]]
        ranked = pd.Series(mean, compositions.symbols).sort_values(ascending=False, kind="stable")
        classes.append(
            {
                "class": label + 1,
                "rows": int((labels == label).sum()),
                "mean_composition": ranked[ranked > 0].round(AMOUNT_DECIMALS).to_dict(),
                "typical": [compositions.formulas[code].text for code in typical],
            }
        )
    return classes
