"""HTML reports of `cluster` and `impact`."""

from typing import Any

import numpy as np
from sklearn.manifold import TSNE

from curator._utils.parallel import limit_native_threads
from curator.learn.features.encodings import factorize_rows
from curator.learn.reports import charts, summaries
from curator.learn.selection.splits import subsample_rows
from curator.report.page import render_page

MAX_MAP_POINTS = 500  # bounds the cost of t-SNE and the size of the SVG
MAX_PERPLEXITY = 30  # scikit-learn's default
MIN_POINTS_PER_NEIGHBOR = 4  # lowers the perplexity for a small table
TSNE_ITERATION_COUNT = 500  # enough for MAX_MAP_POINTS


def render_clustering_page(
    metrics: dict[str, Any], name: str, features: np.ndarray, labels: dict[int, np.ndarray]
) -> str:
    finest = labels[max(labels)]
    rows = subsample_rows(np.arange(len(finest)), MAX_MAP_POINTS, metrics["seed"], finest)
    rows = rows[np.unique(factorize_rows(features[rows]), return_index=True)[1]]
    values = np.pad(features[rows], ((0, 0), (0, 1)))  # t-SNE needs two columns
    tsne = TSNE(
        perplexity=min(MAX_PERPLEXITY, len(rows) / MIN_POINTS_PER_NEIGHBOR),
        max_iter=TSNE_ITERATION_COUNT,
        random_state=metrics["seed"],
    )
    with limit_native_threads():
        points = tsne.fit_transform(values)
    maps = {
        str(k): charts.draw_cluster_map(points, cluster_labels[rows])
        for k, cluster_labels in labels.items()
    }
    return render_page(
        "clustering.html", metrics=metrics, name=name, maps=maps, point_count=len(rows)
    )


def render_impact_page(metrics: dict[str, Any], name: str) -> str:
    def collect_gains(**titles: str) -> dict[str, dict[str, Any]]:
        results = metrics["models"].values()
        return {
            title: {
                result["title"]: tuple(result["gains"]["rmse"][gain].values()) for result in results
            }
            for gain, title in titles.items()
        }

    totals = collect_gains(
        fair="fair: on the same test rows", apparent="apparent: each on its own rows"
    )
    parts = collect_gains(
        corrected_cells="corrected cells",
        removed_rows="removed training rows",
        easier_test_set="an easier test set",
    )
    return render_page(
        "impact.html",
        metrics=metrics,
        name=name,
        comparison=charts.draw_intervals(totals, "fall in RMSE", 0),
        parts=charts.draw_intervals(parts, "fall in RMSE", 0),
        formats=summaries,
    )
