"""Inject entry errors into tables, and score curator with no rules beside its peers."""

import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd

import curator
from benchmarks.detection_entry_errors import CATALOGED_ERRORS, inject_errors
from benchmarks.detection_peers import PEERS
from benchmarks.timing import CURATOR, print_table, run_process
from curator.source import load_source

EXAMPLES = [
    Path(__file__).parents[1] / "datasets" / f"{name}.csv"
    for name in ("nasicon", "perovskites", "scintillators", "thermoelectrics")
]


def read_measurements(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells' text, and the measured columns: half filled, with eight values or more."""
    source = load_source(path)
    text = pd.DataFrame({item.header: item.get_text().to_pylist() for item in source.table.columns})
    numbers = source.frame.drop(columns=source.identifiers).select_dtypes("float")
    measured = (numbers.nunique() >= 8) & (numbers.notna().mean() >= 0.5)
    return text, numbers.loc[:, measured].reset_index(drop=True)


def find_flagged_cells(
    text: pd.DataFrame, measured: pd.Index
) -> dict[tuple[int, str], tuple[float, float]]:
    """The measured cells with a warning or an error, each with its suggestion and score."""
    audit = curator.curate(text).audit
    audit = audit[(audit.severity != "info") & audit.row.notna() & audit.column.isin(measured)]
    cells = zip(audit.row - 1, audit.column, strict=True)
    suggestions = pd.to_numeric(audit.suggestion, errors="coerce")
    return dict(zip(cells, zip(suggestions, audit.score, strict=True), strict=True))


def run_trial(
    text: pd.DataFrame, numbers: pd.DataFrame, fraction: float, seed: int
) -> tuple[dict, list]:
    """Return the metrics of one injection, and a record per injected or flagged cell."""
    corrupted, injected = inject_errors(numbers, fraction, seed)
    text = text.copy()
    for row, header in injected:
        text.loc[row, header] = np.format_float_positional(corrupted.loc[row, header], trim="-")
    flagged = find_flagged_cells(text, numbers.columns)
    hits = flagged.keys() & injected.keys()
    repaired = {
        cell for cell in hits if np.isclose(flagged[cell][0], injected[cell].true_value, 0.005, 0)
    }
    metrics = {
        "Precision": len(hits) / max(len(flagged), 1),
        "Recall": len(hits) / len(injected),
        "Repaired": len(repaired) / len(injected),
        "F1": 2 * len(hits) / (len(flagged) + len(injected)),
    }
    for name, peer in PEERS.items():
        top = np.argsort(-peer(corrupted), axis=None, kind="stable")[: len(injected)]
        rows, columns = np.unravel_index(top, corrupted.shape)
        cells = zip(rows, numbers.columns[columns], strict=True)
        metrics[name] = len(injected.keys() & cells) / len(injected)
    records = [
        {
            "kind": injected[cell].kind if cell in injected else None,
            "score": flagged[cell][1] if cell in flagged else np.nan,
            "found": cell in flagged,
            "repaired": cell in repaired,
        }
        for cell in flagged.keys() | injected.keys()
    ]
    return metrics, records


def measure_accuracy(tables: list[Path], fraction: float, seed_count: int) -> None:
    metrics, records = {}, []
    for path in tables:
        text, numbers = read_measurements(path)
        trials = [run_trial(text, numbers, fraction, seed) for seed in range(seed_count)]
        metrics[path.stem] = pd.DataFrame(item for item, _ in trials).mean()
        false_alarm_rows = {row for row, _ in find_flagged_cells(text, numbers.columns)}
        metrics[path.stem]["Rows warned of, none planted"] = len(false_alarm_rows) / len(text)
        records += [record for _, item in trials for record in item]
    table = pd.DataFrame(metrics).T
    table.loc["mean"] = table.mean()
    print_table("curator, then each peer's F1", ["Table", *table], table.round(3).itertuples())
    cells = pd.DataFrame(records)
    kinds = cells.groupby("kind").agg({"score": "size", "found": "mean", "repaired": "mean"})
    print_table(
        "By kind of entry error",
        ["Entry error", "Cells", "Found", "Repaired", "In curator's catalogue"],
        (
            [*row, "yes" if row[0] in CATALOGED_ERRORS else "no"]
            for row in kinds.round(2).itertuples()
        ),
    )
    bands = cells.kind.notna().groupby(pd.cut(cells.score, [0.5, 0.7, 0.9, 0.99, 1], right=False))
    print_table(
        "Calibration", ["Score", "Warnings", "Planted"], bands.agg(["size", "mean"]).itertuples()
    )


def make_table(rows: int, columns: int) -> pd.DataFrame:
    """Noisy functions of five hidden factors, with a decimal shift in 1% of the rows."""
    rng = np.random.default_rng(0)
    mixed = rng.normal(size=(rows, 5)) @ rng.normal(size=(5, columns)) / 5
    values = np.exp(mixed + rng.normal(2, 0.03, mixed.shape)).round(3)
    values[rng.integers(rows, size=rows // 100), rng.integers(columns, size=rows // 100)] *= 10
    return pd.DataFrame(values.round(3)).add_prefix("x")


def measure_speed(tables: list[Path], scale: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory, paths = Path(name), list(tables)
        for rows, columns in ((100_000, 20), (1_000_000, 20), (2_000, 500)):
            rows = max(round(rows * scale), 30)
            paths.append(directory / f"synthetic {rows:,} x {columns}.csv")
            make_table(rows, columns).to_csv(paths[-1], index=False)
        runs = ([p.stem, *run_process([CURATOR, "run", p, "-o", directory / "out"])] for p in paths)
        print_table("A whole default run", ["Table", "Seconds", "Peak MB"], runs)


@click.command(help=__doc__)
@click.argument("tables", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--share", "fraction", default=0.05, help="Fraction of rows that get a wrong cell.")
@click.option("--seeds", "seed_count", default=3, help="Trials for each table.")
@click.option("--scale", default=1.0, help="Shrinks the synthetic tables that are timed.")
@click.option("--only", type=click.Choice(["accuracy", "speed"]))
def main(
    tables: tuple[Path, ...], fraction: float, seed_count: int, scale: float, only: str
) -> None:
    if only != "speed":
        measure_accuracy(list(tables or EXAMPLES), fraction, seed_count)
    if only != "accuracy":
        measure_speed(list(tables or EXAMPLES), scale)


if __name__ == "__main__":
    main()
