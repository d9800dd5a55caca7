"""The `init` function and the drafted rule file that it returns."""

from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from curator._utils.text import format_count
from curator.checks.cells.spellings import MissingTokenCheck, SpellingCheck
from curator.config.rule_file import RuleSet
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, BoundSchema, sample_row_numbers
from curator.drafting.column_constraints import add_constraints
from curator.drafting.column_declarations import declare_columns
from curator.drafting.matching_packs import PackMatch, find_matching_packs
from curator.drafting.relations import draft_relations
from curator.drafting.yaml_entries import (
    DraftEntry,
    format_examples,
    format_yaml_value,
    iter_comment_lines,
    iter_entry_lines,
)
from curator.errors import InputError
from curator.io.output_directory import check_output_file, write_output_file
from curator.io.read import read_table
from curator.ruleset.binding import bind_schema
from curator.ruleset.loader import load_rules
from curator.tables.table import Table

_PREAMBLE = (
    "Drafted by `curator init` from {rows} of {table}. It says what the table shows, not what "
    "must be true: narrow the ranges to what you know, and delete what is chance. A cell that "
    "fails rejects its row, unless `on_fail` is `flag`."
)
_COUNTER_PREFIXES = (["0", "1"], ["1", "2"])  # the first values of a plain row counter


@dataclass(repr=False)
class Draft:
    """A drafted rule file, as returned by `init`. Printing it shows its text.

    Attributes
    ----------
    text : str
        The commented YAML file.
    rules : dict
        The same rules as a dictionary, which `curate` and `check` accept.
    packs : list of str
        The names of the rule packs that match the table, best first.
    """

    table_name: str
    row_count: int
    columns: list[DraftEntry]
    pack_matches: list[PackMatch] = field(default_factory=list)
    omitted_column_numbers: list[int] = field(default_factory=list)  # 1-based
    roles: dict[str, str] = field(default_factory=dict)
    relations: list[DraftEntry] = field(default_factory=list)

    @property
    def packs(self) -> list[str]:
        return [match.pack for match in self.pack_matches]

    @property
    def rules(self) -> dict[str, Any]:
        return {
            "version": 1,
            **self.roles,
            "columns": {column.name: column.keys for column in self.columns},
            "rules": [{"name": rule.name, **rule.keys} for rule in self.relations],
        }

    @property
    def text(self) -> str:
        return "\n".join(self._iter_lines()) + "\n"

    def __repr__(self) -> str:
        return self.text

    def _iter_lines(self) -> Iterator[str]:
        rows = format_count(self.row_count, "row")
        yield from iter_comment_lines(_PREAMBLE.format(rows=rows, table=self.table_name))
        yield from iter_comment_lines("`curator rules --reference` lists every key.")
        yield from ("version: 1", "")
        for match in self.pack_matches:
            columns = format_count(len(match.columns_by_index), "column")
            rules = format_count(len(match.schema.rules), "rule")
            yield from iter_comment_lines(
                f"The pack {match.pack} knows {columns} here, and adds {rules}."
            )
        if self.pack_matches:
            yield from (f"# extends: {format_yaml_value(self.packs)}", "")
        yield from (f"{role}: {format_yaml_value(name)}" for role, name in self.roles.items())
        if "target" not in self.roles:
            yield "# target: the column that you study or predict"
        yield from ("", "columns:")
        if numbers := format_examples(self.omitted_column_numbers):
            comment = f"Left out for an empty or repeated header: column {numbers}."
            yield from iter_comment_lines(comment, "  ")
        for column in self.columns:
            yield from (f"  {format_yaml_value(column.name)}:", *iter_entry_lines(column))
        yield from ("", "rules:")
        if not self.relations:
            yield "  # No equation or strong correlation was found. Your own rules look like this:"
            yield "  # - {name: parts-add-up, check: total == first + second, tolerance: 1%}"
        for rule in self.relations:
            yield from (f"  - name: {format_yaml_value(rule.name)}", *iter_entry_lines(rule))

    def summary(self) -> str:
        """Return one line that counts the drafted columns and rules and names the packs."""
        counts = (
            format_count(sum(kind in rule.keys for rule in self.relations), noun)
            for kind, noun in (("check", "equation"), ("correlation", "correlation"))
        )
        packs = f" Packs that fit: {', '.join(self.packs)}." if self.pack_matches else ""
        return (
            f"Drafted {format_count(len(self.columns), 'column')}, {' and '.join(counts)}.{packs}"
        )


def init(
    table: str | PathLike[str] | pd.DataFrame,
    output: str | PathLike[str] | None = None,
    *,
    force: bool = False,
    sheet: str | None = None,
    header: int | str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Draft:
    """Draft a commented rule file from a table.

    Parameters
    ----------
    table : path or DataFrame
        The table to infer types, units, ranges, categories and equations from.
    output : path, optional
        The file to write the draft to.
    force : bool, default False
        Replace `output` if it exists.
    sheet, header, decimal, encoding : optional
        How to read the table, as in `curate`.

    Returns
    -------
    Draft
        The rule file as text and as a dictionary.

    Raises
    ------
    InputError
        If the table cannot be read, or `output` exists and `force` is false.

    Examples
    --------
    >>> import curator
    >>> curator.init("datasets/thermoelectrics.csv").packs
    ['thermoelectric']
    """
    inputs = [Path(table)] if isinstance(table, str | PathLike) else []
    if output is not None:
        if Path(output).is_file() and not force:
            remedy = "Choose another name, or pass `force=True` to replace it."
            raise InputError("This file exists, and may hold your edits.", remedy, output)
        check_output_file(Path(output), "init", inputs, force)
    loaded = read_table(table, sheet=sheet, header=header, decimal=decimal, encoding=encoding)
    draft = _build_draft(loaded)
    if output is not None:
        content = draft.text.encode()
        write_output_file(output, "init", lambda path: path.write_bytes(content), inputs, force)
    return draft


def _build_draft(table: Table) -> Draft:
    inferred, matches = bind_schema(RuleSet(), table), find_matching_packs(table)
    pack_columns = ChainMap(*(match.columns_by_index for match in matches))
    entries = declare_columns(inferred, pack_columns)
    row_numbers = sample_row_numbers(len(table), 0)
    omitted = [column.index + 1 for column in inferred.columns if column.index not in entries]
    draft = Draft(table.metadata.name, len(row_numbers), list(entries.values()), matches, omitted)

    def bind_draft() -> Dataset:
        schema = bind_schema(load_rules(draft.rules), table)
        dataset = Dataset.from_table(schema, table).take(row_numbers - 1)
        apply_findings(dataset, SpellingCheck(schema.columns).check_rows(dataset))
        return dataset

    dataset = bind_draft()
    for index, entry in entries.items():
        add_constraints(entry, dataset, dataset.schema.columns[index], pack_columns.get(index))
    dataset = bind_draft()
    apply_findings(dataset, MissingTokenCheck(dataset.schema.columns).check_rows(dataset))
    measured = [column for column in dataset.schema.measured_columns if column.index in entries]
    draft.relations = list(draft_relations(dataset, measured))
    roles = {"id": _select_id_column(dataset, inferred), "group": inferred.group}
    roles["target"] = next((match.schema.target for match in matches if match.schema.target), None)
    draft.roles = {
        role: entries[column.index].name
        for role, column in roles.items()
        if column is not None and column.index in entries
    }
    return draft


def _select_id_column(dataset: Dataset, inferred: BoundSchema) -> BoundColumn | None:
    """Return an identifier column with unique values, preferring one that is not a row counter."""
    counter = None
    for column in inferred.columns:
        if column.is_identifier and column is not inferred.group:
            values = dataset.encode_text(column).values
            if len(values) == len(dataset):
                if values[:2] not in _COUNTER_PREFIXES:
                    return column
                counter = counter or column
    return counter
