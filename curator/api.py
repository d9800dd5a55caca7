"""The Python API behind `curator run`, `curator check` and `curator undo`."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from os.path import relpath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from curator._utils.parallel import parallel_map
from curator.audit import outputs
from curator.audit.run_summary import RunSummary
from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.core.dataset import Dataset
from curator.errors import InputError
from curator.io.read import read_table
from curator.partitioned.files import find_common_directory, is_partitioned, list_table_files
from curator.pipeline import stages as pipeline
from curator.pipeline.executor import InMemoryExecutor
from curator.report.summary import format_run_summary
from curator.ruleset.binding import bind_schema
from curator.ruleset.loader import Rules, load_rules
from curator.ruleset.output_validation import validate_output
from curator.tables.table import Column, Table, TableSource

if TYPE_CHECKING:
    from curator.audit.decisions import Decisions

_MAX_FINDING_COUNT = 50_000  # held in memory by a partitioned run; the audit log has them all


@dataclass(repr=False)
class Result:
    """A curated table, as returned by `curate`. Printing it shows the run's summary.

    Attributes
    ----------
    clean, rejected : DataFrame
        The kept and the rejected rows. Both keep the index of an input DataFrame.
    audit : DataFrame
        The findings, including every change.
    methods : str
        A methods paragraph for a paper.
    """

    dataset: Dataset
    run_summary: RunSummary
    decisions: Decisions | None = None
    input_paths: list[Path] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)  # a DataFrame's own column labels

    @property
    def _level_count(self) -> int:
        """The number of leading table columns that are levels of a DataFrame's index."""
        return len(self.dataset.table.columns) - len(self.labels) if self.labels else 0

    def _build_frame(self, columns: list[Column], rows: np.ndarray) -> pd.DataFrame:
        table = self.dataset.table
        index = pd.RangeIndex(len(table)) if table.index is None else table.index

        return outputs.columns_to_frame(columns[self._level_count :], index[rows], self.labels)

    @cached_property
    def clean(self) -> pd.DataFrame:
        """The kept rows with their corrections; columns of numbers have a numeric dtype."""
        columns = outputs.build_clean_columns(
            self.dataset, self.run_summary.limit_columns, as_numbers=True
        )
        return self._correct_index(self._build_frame(columns, self.dataset.kept), columns)

    def _correct_index(self, frame: pd.DataFrame, columns: list[Column]) -> pd.DataFrame:
        """Give a named index level its clean values if a rule or a decision changed one.

        A level that was only respelled is left unchanged, so that it still aligns with the input.
        """
        if not (level_count := self._level_count):
            return frame
        changes = self.audit.query("new.notna() and (severity != 'info' or stage == 'review')")
        changed = [
            index for index in range(level_count) if (changes.column_number == index + 1).any()
        ]
        if not changed:
            return frame
        clean = outputs.columns_to_frame(columns[:level_count], pd.RangeIndex(len(frame)))
        names = _list_named_levels(frame.index, self.labels)
        levels = [frame.index.get_level_values(index) for index in range(frame.index.nlevels)]
        for index in changed:
            levels[frame.index.names.index(names[index])] = pd.Index(
                clean.iloc[:, index], name=names[index]
            )
        return frame.set_axis(pd.MultiIndex.from_arrays(levels) if levels[1:] else levels[0])

    @cached_property
    def rejected(self) -> pd.DataFrame:
        """The rejected rows, unchanged, with the columns `_row` and `_reasons`."""
        columns = outputs.build_rejected_columns(
            self.dataset, self.run_summary.findings, bool(self.dataset.table.extra_fields)
        )
        return self._build_frame(columns, ~self.dataset.kept)

    @cached_property
    def audit(self) -> pd.DataFrame:
        """The findings, one per row, with the fields of the audit log."""
        return self.run_summary.findings.to_frame()

    def __repr__(self) -> str:
        return format_run_summary(self.run_summary)

    def _repr_html_(self) -> str:
        from curator.report.curation.pages import render_notebook_summary

        return render_notebook_summary(self.run_summary)

    @property
    def methods(self) -> str:
        """A methods paragraph for a paper, with this run's counts."""
        from curator.report.curation.wording import format_methods_paragraph

        return format_methods_paragraph(self.run_summary, self.decisions)

    def save(
        self,
        output_directory: str | PathLike[str],
        format: str | None = None,
        *,
        force: bool = False,
    ) -> Path:
        """Write the files of `curator run`: clean and rejected rows, log, manifest and report.

        Parameters
        ----------
        output_directory : path
            The directory to write. It is created if necessary.
        format : {"csv", "xlsx", "parquet"}, optional
            The format of the clean table. The default is Parquet for Parquet input, else CSV.
        force : bool, default False
            Replace files that curator did not write or that were edited.

        Returns
        -------
        Path
            The output directory.

        Raises
        ------
        InputError
            If `format` is unknown, or a file may not be replaced.

        Examples
        --------
        >>> import curator
        >>> result = curator.curate("datasets/thermoelectrics.csv", rules_only=True)
        >>> (result.save("saved-run") / "clean.csv").exists()
        True
        """
        from curator.io.output_directory import write_output_directory
        from curator.report.curation.pages import write_report

        dataset, summary = self.dataset, self.run_summary
        format = outputs.resolve_output_format(format, dataset.schema)

        executor, has_extra_fields = InMemoryExecutor(dataset), bool(dataset.table.extra_fields)

        digests: dict[str, str] = {}

        def write_rows(directory: Path) -> None:
            log = outputs.write_partition(
                dataset, directory, format, summary.limit_columns, has_extra_fields, digests=digests
            )
            outputs.write_audit(summary.column_findings + log, directory / outputs.AUDIT_FILE)

        def write_files(directory: Path) -> None:
            write_page = partial(write_report, summary, executor, self.decisions)
            jobs: list[Callable[[Path], None]] = [write_rows, write_page]
            parallel_map(lambda job: job(directory), jobs, len(dataset))

        manifest = summary.build_manifest()
        manifest["pieces"] = {"{}": len(dataset)}
        if dataset.schema.metadata.sha256 is not None:
            manifest["input"]["folder"] = relpath(self.input_paths[0].parent, output_directory)
        path = Path(output_directory)
        return write_output_directory(
            path, "run", write_files, manifest, self.input_paths, force, digests
        )


def curate(
    table: TableSource,
    rules: Rules = None,
    *,
    sheet: str | None = None,
    header: int | str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    property: str | None = None,
    columns: Mapping[str, str] | None = None,
    units: Mapping[str, str] | None = None,
    decisions: str | PathLike[str] | None = None,
    rules_only: bool = False,
    seed: int = 0,
) -> Result:
    """Check a table against its rules and with statistical checks, and apply the corrections.

    Parameters
    ----------
    table : path or DataFrame
        The table to curate. It is not modified.
    rules : path, str, dict, list or RuleSet, optional
        A rule file, a pack name, a dictionary, a list of those, or the result of `load_rules`.
    sheet : str, optional
        The sheet of a workbook.
    header : int or "none", optional
        The 1-based line that holds the headers. By default it is detected.
    decimal : {"point", "comma"}, optional
        The decimal mark, for ambiguous cells such as 1,234.
    encoding : str, optional
        The character encoding of a text file. By default it is detected.
    records : str, optional
        The dotted path of the list of records in nested JSON. By default it is detected.
    property : str, optional
        The property of the records in a long table that has no property column.
    columns, units : mapping, optional
        The header and the unit of a column, by its name in the rules.
    decisions : path, optional
        A decisions file to apply.
    rules_only : bool, default False
        Skip the statistical checks.
    seed : int, default 0
        The seed of every random choice.

    Returns
    -------
    Result
        The clean rows, the rejected rows and the audit log.

    Raises
    ------
    InputError
        If the table or an option is invalid.
    RuleError
        If the rules or the decisions are invalid, or do not match the table.

    Examples
    --------
    >>> import curator
    >>> result = curator.curate("datasets/thermoelectrics.csv", "thermoelectric", rules_only=True)
    >>> result.rejected["_row"].tolist()
    [30, 83]
    """
    options = TableOptions(
        sheet, header, decimal, columns or {}, units or {}, seed, encoding, records, property
    )
    dataset, parsed_decisions = (
        # The statistical checks read the text of many cells.
        _load_dataset(table, load_rules(rules), options, defer_text=rules_only),
        _read_decisions(decisions),
    )
    run_summary = pipeline.run_checks(
        InMemoryExecutor(dataset), "rules" if rules_only else "all", parsed_decisions
    )
    validate_output(dataset)
    inputs = [Path(path) for path in (table, decisions) if isinstance(path, str | PathLike)]
    labels = list(table.columns) if isinstance(table, pd.DataFrame) else []
    return Result(dataset, run_summary, parsed_decisions, inputs, labels)


def check(table: TableSource, rules: Rules, **options: Any) -> pd.DataFrame:
    """Evaluate the declared rules on a table, without statistical checks or output files.

    Parameters
    ----------
    table : path or DataFrame
        A table, or a directory or glob pattern of files.
    rules : path, str, dict, list or RuleSet
        The rules, as in `curate`.
    **options
        `sheet`, `header`, `decimal`, `encoding`, `records`, `property`, `columns`, `units` and
        `decisions` as in `curate`,
        and `scheduler` as in `curate_in_pieces`. With `baseline`, an earlier version
        of the table or "git:REVISION", only the findings that it does not have are returned.

    Returns
    -------
    DataFrame
        The findings, with the fields of the audit log.

    Raises
    ------
    InputError
        If the table or an option is invalid.
    RuleError
        If the rules or the decisions are invalid, or do not match the table.

    Examples
    --------
    >>> import curator, pandas as pd
    >>> table = pd.DataFrame({"gap": [1.12, -3.5, 0.66]})
    >>> curator.check(table, {"columns": {"gap": {"range": [0, 9]}}}).row.tolist()
    [2]
    """
    return summarize_check(table, rules, **options).findings.to_frame()


def summarize_check(
    table: TableSource | Table,
    rules: Rules,
    *,
    decisions: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    max_findings: int | None = None,
    baseline: TableSource | None = None,
    **options: Any,
) -> RunSummary:
    """Run the declared rules; on a partitioned table, keep about `max_findings` findings."""
    if baseline is not None:
        from curator.comparison.baseline import check_against_baseline

        if is_partitioned(table) or is_partitioned(baseline):
            raise InputError("`baseline=` compares single files.", "Check each file on its own.")
        run_check = partial(
            summarize_check, rules=rules, decisions=decisions, scheduler=scheduler, **options
        )
        assert not isinstance(table, Table)
        return check_against_baseline(
            table, baseline, run_check, TableOptions(**options), scheduler is None
        )
    ruleset, parsed_decisions = load_rules(rules), _read_decisions(decisions)
    table_options = TableOptions(**options)
    if scheduler is None and not is_partitioned(table):
        dataset = _load_dataset(table, ruleset, table_options)
        return pipeline.run_checks(InMemoryExecutor(dataset), "check", parsed_decisions)
    from curator.partitioned.runs import open_executor

    with open_executor(table, ruleset, table_options, scheduler) as executor:
        return pipeline.run_checks(executor, "check", parsed_decisions, max_findings)


def curate_in_pieces(
    tables: str | PathLike[str],
    output: str | PathLike[str],
    rules: Rules = None,
    *,
    scheduler: str | None = None,
    format: str | None = None,
    decisions: str | PathLike[str] | None = None,
    rules_only: bool = False,
    force: bool = False,
    **options: Any,
) -> RunSummary:
    """Curate a table that is larger than memory, and write the output as partitions.

    Parameters
    ----------
    tables : path
        A large file, or a directory or glob pattern of files with the same columns.
    output : path
        The directory to write.
    rules, decisions, rules_only : optional
        As in `curate`.
    scheduler : str, optional
        "local" or the address of a Dask scheduler. By default this process handles the
        partitions sequentially.
    format, force : optional
        As in `Result.save`.
    **options
        `sheet`, `header`, `decimal`, `encoding`, `records`, `property`, `columns`, `units` and
        `seed`, as in `curate`.

    Returns
    -------
    RunSummary
        The counts of rows and rules.

    Raises
    ------
    InputError
        If the table or an option is invalid, the scheduler fails, or a file may not be replaced.
    RuleError
        If the rules or the decisions are invalid, or do not match the table.

    Examples
    --------
    >>> import curator
    >>> summary = curator.curate_in_pieces(
    ...     "datasets/thermoelectrics.csv", "partitioned-run", "thermoelectric", rules_only=True
    ... )
    >>> summary.row_counts["rejected"]
    2
    """
    from curator.io.output_directory import write_output_directory
    from curator.partitioned.runs import open_executor, write_run
    from curator.report.curation.pages import write_report

    check_run_output(tables, Path(output), format, decisions, force, partitioned=True)
    depth: pipeline.Depth = "rules" if rules_only else "all"
    ruleset, table_options = load_rules(rules), TableOptions(**options)
    parsed_decisions, files = _read_decisions(decisions), list_table_files(tables)
    manifest: dict[str, Any] = {}
    summaries = []

    def write_files(directory: Path) -> None:
        with open_executor(tables, ruleset, table_options, scheduler, directory) as executor:
            summary = pipeline.run_checks(executor, depth, parsed_decisions, _MAX_FINDING_COUNT)
            output_format = outputs.resolve_output_format(format, executor.schema)
            row_counts = write_run(executor, summary, directory, output_format)
            write_report(summary, executor, parsed_decisions, directory)
        manifest.update(summary.build_manifest(), pieces=row_counts)
        manifest["input"]["folder"] = relpath(find_common_directory(files), output)
        summaries.append(summary)

    write_output_directory(Path(output), "run", write_files, manifest, files, force)
    return summaries[0]


def check_run_output(
    table: str | PathLike[str],
    output: Path,
    format: str | None,
    decisions: str | PathLike[str] | None,
    force: bool,
    partitioned: bool = False,
) -> None:
    """Raise InputError, without reading `table`, if a run may not write the directory `output`."""
    from curator.io.output_directory import check_output_directory
    from curator.report.curation.pages import REPORT

    files = list_table_files(table)
    format = format or ("parquet" if files[0].suffix.lower() in (".parquet", ".pq") else "csv")
    part = "/part-00000" if partitioned else ""
    names = [f"clean{part}.{format}", f"rejected{part}.csv", outputs.AUDIT_FILE, REPORT]
    check_output_directory(output, "run", names, [*files, decisions], force)


def _read_decisions(path: str | PathLike[str] | None) -> Decisions | None:
    if path is None:
        return None
    from curator.audit.decisions import Decisions

    return Decisions.read_file(Path(path))


def _list_named_levels(index: pd.Index, labels: Collection[Any]) -> list[Any]:
    """Return the index levels that hold data, which become the table's first columns."""
    return [name for name in index.names if name is not None and name not in labels]


def _load_dataset(
    source: TableSource | Table, ruleset: RuleSet, options: TableOptions, defer_text: bool = True
) -> Dataset:
    """Read `source`, including a DataFrame's named index levels, and bind `ruleset` to it."""
    table = read_table(
        source,
        sheet=options.sheet,
        header=options.header,
        decimal=options.decimal,
        encoding=options.encoding,
        records=options.records,
        defer_text=defer_text,
    )
    if isinstance(source, pd.DataFrame) and (
        levels := _list_named_levels(source.index, source.columns)
    ):
        index = read_table(source.index.to_frame(index=False)[levels])
        table = replace(table, columns=[*index.columns, *table.columns])
    return Dataset.from_table(bind_schema(ruleset, table, options), table)


def undo(
    run_directory: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    force: bool = False,
) -> pd.DataFrame:
    """Rebuild the input table of a run, cell for cell, from its output directory.

    Parameters
    ----------
    run_directory : path
        The directory that `curator run` or `Result.save` wrote.
    output : path, optional
        A CSV, xlsx or Parquet file to write the table to.
    force : bool, default False
        Replace `output` even if `undo` did not write it.

    Returns
    -------
    DataFrame
        The input table, as text unless the run read and wrote Parquet.

    Raises
    ------
    InputError
        If a file does not match the manifest, or `output` may not be replaced.

    Examples
    --------
    >>> import curator
    >>> result = curator.curate("datasets/thermoelectrics.csv", "thermoelectric", rules_only=True)
    >>> len(curator.undo(result.save("undone-run")))
    147
    """
    from curator.audit.undo import StoredRun

    run = StoredRun(Path(run_directory))
    if output is not None:
        run.write_input(Path(output), force)
    table = run.rebuild_input()
    return outputs.columns_to_frame(table.columns, pd.RangeIndex(len(table)))
