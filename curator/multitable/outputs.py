"""Builds the merged table and the provenance table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator._utils.parallel import parallel_map
from curator.multitable.records import AlignedRecords
from curator.multitable.voting import VotingResult
from curator.tables.buffers import take_cells

_SPREAD_DIGITS = 6  # significant; a difference of two floats has noise in its last digits


def build_merged_table(
    records: AlignedRecords, results: Mapping[int, VotingResult]
) -> pd.DataFrame:
    """Return the formula, the conditions and five columns for each property."""
    columns = dict(records.rows.items())
    counted_values = records.values[["row", "source"]]
    for index, result in results.items():
        group, rows = records.properties[index], result.rows.reindex(records.rows.index)
        counted = result.values.index[~result.values["is_overruled"]]
        codes, spreads = pd.factorize(rows["spread"], use_na_sentinel=False)
        rounded = np.array([float(f"{spread:.{_SPREAD_DIGITS}g}") for spread in spreads.tolist()])
        columns |= {
            group.header: rows["value"],
            f"{group.name}_status": rows["status"],
            f"{group.name}_count": rows["count"].astype("Int64"),
            f"{group.name}_spread": rounded[codes],
            f"{group.name}_sources": _list_sources(records, counted_values.take(counted)),
        }
    return pd.DataFrame(columns)


def _list_sources(records: AlignedRecords, values: pd.DataFrame) -> pd.Series:
    """Return for each merged row the names of the sources of `values`, in alphabetical order."""
    names = np.array([source.name for source in records.sources], object)
    order = names.argsort(kind="stable")
    pairs = np.unique(values["row"].to_numpy() * len(names) + order.argsort()[values["source"]])
    rows, ranks = np.divmod(pairs, len(names))
    offsets = rows.searchsorted(np.arange(len(records.rows) + 1))
    lists = pa.LargeListArray.from_arrays(
        offsets,
        pa.array(names[order], pa.large_string()).take(ranks),
        mask=pa.array(np.diff(offsets) == 0),
    )
    return pd.Series(pc.binary_join(lists, pa.scalar("; ", pa.large_string())), dtype="str")


def build_provenance(records: AlignedRecords, results: Mapping[int, VotingResult]) -> pd.DataFrame:
    """Return a line for each input value, in order of file, row and column."""
    values, sources, series = records.values, records.sources, records.series
    lengths = [len(item.rows) for item in series]

    def repeat_by_series(texts: list[str]) -> pd.Categorical:
        categorical = pd.Categorical(texts)
        return pd.Categorical.from_codes(categorical.codes.repeat(lengths), dtype=categorical.dtype)

    def concat_cells(cells: list[pa.ChunkedArray]) -> pd.Series:
        chunks = [chunk.cast(pa.large_string()) for part in cells for chunk in part.chunks]
        return pd.Series(pa.chunked_array(chunks, pa.large_string()), dtype="str")

    groups = [group for group in records.properties for _ in group.series]
    files = repeat_by_series([sources[item.source_index].name for item in series])
    is_used, reasons = np.zeros(len(values), bool), values["reason"].copy()
    if results:
        outcomes = pd.concat([result.values for result in results.values()]).sort_index()
        is_used[outcomes.index] = outcomes["is_used"]
        reasons[outcomes.index[~outcomes["is_used"]]] = "outvoted"
        reasons[outcomes.index[outcomes["is_overruled"]]] = "overruled: a decision settled this row"
        originals = outcomes["original"][outcomes["original"] != outcomes.index]
        locations = (
            pd.Series(_decode_categories(files[originals.to_numpy()]))
            + ", row "
            + pd.Series(
                pa.array(values["input_row"].to_numpy()[originals]).cast(pa.string()), dtype="str"
            )
        )
        reasons[originals.index] = ("copy: " + locations).array
    provenance = pd.DataFrame(
        {
            "file": files,
            "row": values["input_row"],
            "column": repeat_by_series(
                [sources[item.source_index].headers[item.column_index] for item in series]
            ),
            "material": concat_cells(
                [
                    take_cells(sources[item.source_index].material_texts, item.rows)
                    for item in series
                ]
            ),
            "cell": concat_cells(
                [
                    take_cells(sources[item.source_index].cell_texts[item.column_index], item.rows)
                    for item in series
                ]
            ),
            "property": repeat_by_series([group.name for group in groups]),
            "value": values["value"],
            "unit": repeat_by_series([str(group.unit or "") for group in groups]),
            "merged_row": (values["row"] + 1).astype("Int64").mask(values["row"] < 0),
            "used": is_used,
            "reason": reasons,
        }
    )
    keys = [files.codes, values["input_row"].to_numpy(), values["table"].to_numpy()]
    order = np.lexsort(keys[::-1])

    def sort_column(column: pd.Series) -> Any:
        cells = column.array.take(order)
        return _decode_categories(cells) if isinstance(cells, pd.Categorical) else cells

    columns = parallel_map(sort_column, [column for _, column in provenance.items()], len(order))
    return pd.DataFrame(dict(zip(provenance, columns, strict=True)), copy=False)


def _decode_categories(cells: pd.Categorical) -> Any:
    """Convert to Arrow strings. `astype` would create a Python string for each cell."""
    return pd.array(cells.categories, dtype="str").take(cells.codes)
