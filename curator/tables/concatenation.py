"""Row-wise concatenation of tables and columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from curator.tables.table import Column, Table


def concat_columns(parts: Sequence[Column]) -> Column:
    """Concatenate columns; the result is text unless every part is typed."""
    if len(parts) == 1:
        return parts[0]
    if all(part.is_typed for part in parts):
        return replace(parts[0], cells=pd.concat([part.cells for part in parts], ignore_index=True))
    return Column(
        parts[0].header,
        pa.chunked_array(
            [chunk for part in parts for chunk in part.get_text().cast(pa.string()).chunks],
            pa.string(),
        ),
    )


def concat_tables(parts: Sequence[Table]) -> Table:
    """Concatenate the rows of tables that have the same columns."""
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    line_numbers = [part.line_numbers for part in parts if part.line_numbers is not None]
    return Table(
        [
            concat_columns(columns)
            for columns in zip(*(part.columns for part in parts), strict=True)
        ],
        parts[0].metadata,
        np.concatenate(line_numbers) if len(line_numbers) == len(parts) else None,
        extra_fields={
            start + index: extra
            for start, part in zip(starts, parts, strict=False)
            for index, extra in part.extra_fields.items()
        },
    )
