"""Findings in columnar form: what the checks return and the audit log records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, Literal, NamedTuple, SupportsInt

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator._utils.parallel import map_ahead
from curator._utils.text import MAX_DIGITS, round_long_numbers
from curator.tables.buffers import find_marked_cells, get_byte_view

_BATCH_ROW_COUNT = 50_000  # findings converted to Python objects at a time
_JSON_BATCH_ROW_COUNT = 10_000  # findings encoded by one thread
# Short constant columns are slices of cached arrays, which is faster than building them.
_MAX_SHARED_LENGTH, _MAX_SHARED_TEXT_LENGTH = 1000, 40

_JOIN_OPTIONS = pc.JoinOptions(null_handling="replace")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")

Stage = Literal["read", "review", "formula", "value", "relation", "sample"]


class Outcome(NamedTuple):
    severity: str
    action: str


NOTE = Outcome("info", "flagged")
RESPELL = Outcome("info", "corrected")
EMPTY = Outcome("info", "blanked")
FLAG = Outcome("warning", "flagged")
REPAIR = Outcome("warning", "corrected")
BLANK = Outcome("warning", "blanked")
REJECT = Outcome("error", "rejected")

# Evidence in another cell of the row: the characters `start:end` of its text, and their role.
_SPAN = pa.struct(
    {"column": pa.string(), "start": pa.int64(), "end": pa.int64(), "role": pa.string()}
)
RELATED = pa.struct(
    {
        "rows": pa.list_(pa.int64()),
        "columns": pa.list_(pa.string()),
        "rules": pa.list_(pa.string()),
        "spans": pa.list_(_SPAN),
        "hypothesis": pa.string(),  # one sentence, shared by the lines of one systematic error
    }
)
SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "line": pa.int64(),
        "id": pa.string(),
        "column": pa.string(),
        "stage": pa.string(),
        "rule": pa.string(),
        "severity": pa.string(),
        "action": pa.string(),
        "old": pa.string(),
        "new": pa.string(),
        "suggestion": pa.string(),
        "score": pa.float64(),
        "related": RELATED,
        "message": pa.large_string(),
        "column_number": pa.int64(),
    }
)
_TYPES = dict(zip(SCHEMA.names, SCHEMA.types, strict=True))


@dataclass(frozen=True)
class Findings:
    """Audit records, and counts keyed by (rule, "passed", "failed" or a reason)."""

    lines: pa.Table = field(default_factory=SCHEMA.empty_table)
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    # The cells covered by a column-level finding, as (column index, row numbers).
    flagged_cells: Sequence[tuple[int, np.ndarray]] = ()

    @classmethod
    def from_fields(cls, count: int, **fields: Any) -> Findings:
        """Build `count` findings. Each field is a scalar for all, or has one value for each.

        Long numbers in `message` are rounded. The other fields keep every digit.
        """
        fields["message"] = _round_messages(fields.get("message"), count)
        columns = [_build_array(fields.get(name), name, count) for name in _TYPES]
        return cls(pa.Table.from_arrays(columns, schema=SCHEMA))

    @classmethod
    def from_counts(cls, rule: str, passed: SupportsInt, failed: SupportsInt) -> Findings:
        """Count the rows that passed and failed `rule`. Other rows count as not evaluated."""
        return cls(
            NO_FINDINGS.lines,
            Counter({(rule, "passed"): int(passed), (rule, "failed"): int(failed)}),
        )

    @classmethod
    def concat(cls, parts: Iterable[Findings]) -> Findings:
        tables, counts = list[pa.Table](), Counter[tuple[str, str]]()
        flagged_cells: list[tuple[int, np.ndarray]] = []
        for part in parts:
            if part.counts:
                counts.update(part.counts)
            flagged_cells += part.flagged_cells
            if len(part):
                tables.append(part.lines)
        lines = pa.concat_tables(tables) if len(tables) > 1 else [*tables, NO_FINDINGS.lines][0]
        return cls(lines, counts, flagged_cells)

    def __len__(self) -> int:
        return self.lines.num_rows

    def __add__(self, other: Findings) -> Findings:
        return Findings.concat([self, other])

    def filter(self, mask: pa.ChunkedArray | np.ndarray) -> Findings:
        return Findings(self.lines.filter(mask), self.counts)

    def sort_by_row(self) -> Findings:
        """Sort by row, column-level findings first. A cell's changes keep their order."""
        order = pc.array_sort_indices(self.lines["row"].fill_null(0))
        return Findings(self.lines.take(order), self.counts)

    def select_most_important(self, count: int) -> Findings:
        """Select `count` findings, round-robin by rule, with errors and warnings before notes."""
        keys = self.lines.select(["severity", "rule", "score"]).to_pandas()
        keys = keys.sort_values("score", ascending=False, kind="stable")
        keys["rank"] = keys.groupby(["severity", "rule"]).cumcount()
        keys["note"] = keys["severity"] == "info"
        indices = keys.sort_values(["note", "rank"], kind="stable").index[:count]
        return Findings(self.lines.take(np.sort(indices)), self.counts)

    def iter_records(self) -> Iterator[dict[str, Any]]:
        for batch in self.lines.to_batches(max_chunksize=_BATCH_ROW_COUNT):
            for values in zip(*map(_convert_to_list, batch.columns), strict=True):
                yield dict(zip(SCHEMA.names, values, strict=True))

    def iter_json_lines(self, constants: Mapping[str, str] | None = None) -> Iterator[memoryview]:
        """Yield blocks of JSON Lines: each record of `iter_records`, followed by `constants`."""
        ending = f",{orjson.dumps(constants).decode()[1:]}\n" if constants else "}\n"
        batches = self.lines.to_batches(max_chunksize=_JSON_BATCH_ROW_COUNT)
        return map_ahead(partial(_encode_json_lines, ending=ending), filter(len, batches))

    def to_frame(self) -> pd.DataFrame:
        frame = self.lines.drop_columns("related").to_pandas(
            types_mapper={pa.int64(): pd.Int64Dtype()}.get
        )
        related = pd.Series(_convert_to_list(self.lines["related"]), dtype=object)
        frame.insert(SCHEMA.get_field_index("related"), "related", related)
        return frame


NO_FINDINGS = Findings()


def get_column_rule_key(name: str) -> str:
    """Return the count key of a column, distinct from that of a rule with the same name."""
    return f"column {name}"


def _build_array(value: Any, field_name: str, length: int) -> pa.Array | pa.ChunkedArray:
    arrow_type = _TYPES[field_name]
    is_short = value is None or (isinstance(value, str) and len(value) <= _MAX_SHARED_TEXT_LENGTH)
    if is_short and length <= _MAX_SHARED_LENGTH:
        return _repeat_value(value, field_name, 1 << int(length).bit_length()).slice(0, length)
    if value is None:
        return pa.nulls(length, arrow_type)
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return value if value.type == arrow_type else value.cast(arrow_type)
    if isinstance(value, list | np.ndarray):
        return pa.array(value, arrow_type, from_pandas=True)
    return pa.repeat(pa.scalar(value, arrow_type), length)


@lru_cache(maxsize=512)
def _repeat_value(value: str | None, field_name: str, length: int) -> pa.Array:
    return pa.repeat(pa.scalar(value, _TYPES[field_name]), length)


def _round_messages(message: Any, count: int) -> Any:
    if message is None or isinstance(message, str):
        return message and round_long_numbers(message)
    messages = _build_array(message, "message", count)
    chunks = messages.chunks if isinstance(messages, pa.ChunkedArray) else [messages]
    if not any(map(_may_have_long_number, chunks)):
        return messages
    is_long = pc.match_substring_regex(messages, rf"(\d[.,]?){{{MAX_DIGITS + 1}}}")
    if not pc.any(is_long).as_py():
        return messages
    distinct = pc.unique(messages.filter(is_long))
    rounded = pa.array(map(round_long_numbers, distinct.to_pylist()), messages.type)
    return pc.if_else(is_long, rounded.take(pc.index_in(messages, distinct)), messages)


def _may_have_long_number(messages: pa.Array) -> bool:
    """Scan the bytes for a long run of digits, which is faster than compiling a pattern."""
    content = get_byte_view(messages)[0].tobytes() if len(messages) else b""
    return b"0" * (MAX_DIGITS + 1) in content.translate(_DIGITS_TO_ZERO, b".,")


def _convert_to_list(column: pa.Array | pa.ChunkedArray) -> list[Any]:
    if column.null_count == len(column):
        return [None] * len(column)
    if column.type == RELATED:
        values: list[Any] = [None] * len(column)
        valid_indices = np.flatnonzero(column.is_valid())
        for key, child in zip(RELATED.names, column.drop_null().flatten(), strict=True):
            if child.null_count < len(child):
                for index, items in zip(valid_indices.tolist(), child.to_pylist(), strict=True):
                    if items:
                        values[index] = values[index] or {}
                        values[index][key] = items
        return values
    if column.null_count and not pa.types.is_string(column.type):
        return column.to_pylist()
    return column.to_numpy(zero_copy_only=False).tolist()


def _encode_json_lines(batch: pa.RecordBatch, ending: str) -> memoryview:
    parts: list[str | pa.Array] = []
    for name, column in zip(SCHEMA.names, batch.columns, strict=True):
        parts += [f'{"," if parts else "{"}"{name}":', _encode_json_values(column)]
    arguments = [
        pa.scalar(part, pa.large_string()) if isinstance(part, str) else part
        for part in (*parts, ending, "")
    ]
    lines = pc.binary_join_element_wise(
        *arguments, null_handling="replace", null_replacement="null"
    )
    return get_byte_view(lines)[0].data


def _encode_json_values(column: pa.Array) -> pa.Array:
    """Return each value as JSON text, or null. Only values that need it pass through Python."""
    text_type = pa.large_string()
    if column.null_count == len(column):
        return pa.nulls(len(column), text_type)
    if pa.types.is_integer(column.type):
        return column.cast(text_type)
    encoded, is_special = pa.nulls(len(column), text_type), np.asarray(column.is_valid())
    if column.type in (pa.string(), text_type):
        quote, empty = pa.scalar('"', text_type), pa.scalar("", text_type)
        encoded = pc.binary_join_element_wise(quote, column.cast(text_type), quote, empty)
        content, offsets = get_byte_view(column)
        is_escaped = (content < ord(" ")) | (content == ord('"')) | (content == ord("\\"))
        is_special = is_special & find_marked_cells(is_escaped, offsets)
    if not is_special.any():
        return encoded
    texts = list(map(orjson.dumps, _convert_to_list(column.filter(is_special))))
    return pc.replace_with_mask(encoded, pa.array(is_special), pa.array(texts, text_type))


def concat_messages(*parts: str | pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Concatenate constant strings and string arrays element-wise."""
    arguments = [
        _convert_to_scalar(part) if isinstance(part, str) else part for part in (*parts, "")
    ]
    return pc.call_function("binary_join_element_wise", arguments, _JOIN_OPTIONS)


def _convert_to_scalar(text: str) -> pa.Scalar:
    return pa.scalar(text, pa.string())  # inferring the type takes longer than a short join
