"""The Python API behind `curator merge`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from curator.api import Result
from curator.config.options import TableOptions
from curator.config.rule_spec import Tolerance
from curator.errors import InputError, suggest_nearest_choice
from curator.io.output_directory import MANIFEST, check_output_directory, write_output_directory
from curator.io.write import write_frame
from curator.multitable.decision_resolution import resolve_decisions
from curator.multitable.decisions import MergeDecisions
from curator.multitable.extraction import SourceData, extract_source
from curator.multitable.loading import MergeSource
from curator.multitable.neighbors import Compositions
from curator.multitable.options import MergeOptions
from curator.multitable.outputs import build_merged_table, build_provenance
from curator.multitable.records import AlignedRecords, align_records
from curator.multitable.report import MergeSummary, format_summary, render_report, summarize_merge
from curator.multitable.voting import VotingResult, VotingTask, count_votes
from curator.partitioned.files import is_partitioned, list_table_files
from curator.partitioned.schedulers import open_scheduler
from curator.ruleset.loader import Rules, load_rules
from curator.source import MERGED_FILE

PROVENANCE_FILE, REPORT_FILE = "provenance.csv", "report.html"
_SECONDS_PER_BYTE = 2e-7  # of the sources; an estimate, which decides on worker processes

type MergeSources = MergeSource | Sequence[MergeSource] | Mapping[str, MergeSource]


@dataclass(repr=False)
class MergeResult:
    """A merged table, as returned by `merge`. Printing it shows the summary.

    Attributes
    ----------
    merged : DataFrame
        A row for each material and set of conditions, as in `merged.csv`.
    provenance : DataFrame
        A row for each input value, as in `provenance.csv`.
    """

    merged: pd.DataFrame
    records: AlignedRecords
    results: dict[int, VotingResult]
    rule_files: dict[str, str]
    decisions: MergeDecisions | None = None
    stale_decisions: list[str] = field(default_factory=list)
    input_paths: list[Path] = field(default_factory=list)

    @cached_property
    def provenance(self) -> pd.DataFrame:
        """Each input value's file and row, and whether it was used or why not."""
        return build_provenance(self.records, self.results)

    @cached_property
    def _summary(self) -> MergeSummary:
        return summarize_merge(self.records, self.results, self.provenance, self.stale_decisions)

    def __repr__(self) -> str:
        return format_summary(self._summary)

    def build_manifest(self) -> dict[str, Any]:
        """Return the merge's fields of manifest.json."""
        return {
            "sources": self._summary.sources,
            "rule_files": self.rule_files,
            "decisions": self.decisions
            and {
                "file": self.decisions.path.name,
                "sha256": self.decisions.sha256,
                "applied": len(self.decisions.entries) - len(self.stale_decisions),
                "stale": self.stale_decisions,
            },
            "assumptions": self.records.notes,
            "rows": len(self.merged),
            "conditions": list(self.records.rows.columns[1:]),
            "properties": self._summary.properties,
        }

    def save(self, output_directory: str | PathLike[str], *, force: bool = False) -> Path:
        """Write the files of `curator merge`: the merged table, provenance, report and manifest.

        Parameters
        ----------
        output_directory : path
            The directory to write. It is created if necessary.
        force : bool, default False
            Replace files that curator did not write or that were edited.

        Returns
        -------
        Path
            The output directory, which the learning commands take as a source.

        Raises
        ------
        InputError
            If a file may not be replaced.

        Examples
        --------
        >>> import curator
        >>> (curator.merge("datasets/melting.csv").save("saved-merge") / "merged.csv").exists()
        True
        """

        def write_files(directory: Path) -> None:
            write_frame(self.merged, directory / MERGED_FILE)
            write_frame(self.provenance, directory / PROVENANCE_FILE)
            page = render_report(
                self._summary, self.records, self.results, self.provenance, self.decisions
            )
            (directory / REPORT_FILE).write_text(page, "utf-8")

        manifest = self.build_manifest()
        return write_output_directory(
            Path(output_directory), "merge", write_files, manifest, self.input_paths, force
        )


def merge(
    sources: MergeSources,
    rules: Rules = None,
    *,
    by: str | Sequence[str] = (),
    columns: Mapping[str, str | Sequence[str]] | None = None,
    units: Mapping[str, str] | None = None,
    tolerances: Mapping[str, str | float] | None = None,
    decisions: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> MergeResult:
    """Merge tables and runs into one table with a row for each material and set of conditions.

    Parameters
    ----------
    sources : path, DataFrame, Result, or a list or mapping of these
        Long or wide tables, and runs. The keys of a mapping name the sources.
    rules : path, str, dict, list or RuleSet, optional
        The rules, as in `curate`. Each source gets those for which it has the columns.
    by : str or list of str, optional
        Further columns whose values keep rows apart.
    columns : mapping, optional
        The header, or the headers in several sources, of a property or of `formula`, by name.
    units : mapping, optional
        The unit of the columns that state none, by name or header.
    tolerances : mapping, optional
        The difference within which values agree, such as "2%", by property or condition.
    decisions : path, optional
        A file that settles conflicts.
    scheduler : str, optional
        "local" or the address of a Dask scheduler. The result is the same.
    **options
        `sheet`, `header`, `decimal`, `encoding` and `property`, as in `curate`, for every table.

    Returns
    -------
    MergeResult
        The merged table and the provenance of every value.

    Raises
    ------
    InputError
        If a source or an option is invalid, or the sources cannot be aligned.
    RuleError
        If the rules or the decisions are invalid.

    Examples
    --------
    >>> import curator, pandas as pd
    >>> first = pd.DataFrame({"formula": ["ZnO", "GaAs"], "band gap (eV)": [3.37, 1.42]})
    >>> second = pd.DataFrame({"compound": ["Zn2O2"], "Eg (meV)": [3440]})
    >>> curator.merge([first, second]).merged["band gap_status"].tolist()
    ['single', 'agreed']
    """
    named_sources = _name_sources(sources)
    parsed_tolerances = {name: _parse_tolerance(text) for name, text in (tolerances or {}).items()}
    parsed_decisions = None if decisions is None else MergeDecisions.read_file(Path(decisions))
    merge_options = MergeOptions(
        load_rules(rules),
        TableOptions(**options),
        [by] if isinstance(by, str) else list(by),
        {
            name: [item] if isinstance(item, str) else list(item)
            for name, item in (columns or {}).items()
        },
        units or {},
    )
    paths = [source for _, source in named_sources if isinstance(source, str | PathLike)]
    seconds = _SECONDS_PER_BYTE * sum(
        path.stat().st_size for path in map(Path, paths) if path.is_file()
    )
    with open_scheduler(scheduler, seconds) as map_tasks:
        data = map_tasks(partial(extract_source, merge_options), named_sources)
        _require_used_options(merge_options, data)
        records = align_records(data, parsed_tolerances)
        entries = parsed_decisions.entries if parsed_decisions else []
        chosen_values, stale = resolve_decisions(entries, records, merge_options.ruleset)
        tasks = dict(_iter_voting_tasks(records, chosen_values))
        results = dict(zip(tasks, map_tasks(count_votes, list(tasks.values())), strict=True))
    return MergeResult(
        build_merged_table(records, results),
        records,
        results,
        merge_options.ruleset.file_digests,
        parsed_decisions,
        stale,
        [Path(path) for path in (*paths, decisions) if path],
    )


def check_merge_output(
    sources: Sequence[Path], output: Path, decisions: Path | None, force: bool
) -> None:
    """Raise InputError, without reading `sources`, if a merge may not write `output`."""
    names = [MERGED_FILE, PROVENANCE_FILE, REPORT_FILE]
    check_output_directory(output, "merge", names, [*sources, decisions], force)


def _name_sources(sources: MergeSources) -> list[tuple[str, MergeSource]]:
    """Return the sources with distinct names. A directory of tables gives one for each file."""
    if isinstance(sources, Mapping):
        named = [(str(name), source) for name, source in sources.items()]
    else:
        is_single = isinstance(sources, str | PathLike | pd.DataFrame | Result)
        named = list(_iter_named_sources([sources] if is_single else sources))  # type: ignore[arg-type]
    if not named:
        raise InputError("There is nothing to merge.", "Give at least one table or run.")
    paths = {(name, str(source)) for name, source in named if isinstance(source, Path)}
    path_counts, counts, distinct = Counter(name for name, _ in paths), Counter[str](), []
    for name, source in named:
        name = str(source) if path_counts[name] > 1 and isinstance(source, Path) else name
        counts[name] += 1
        distinct.append((name if counts[name] == 1 else f"{name} ({counts[name]})", source))
    return distinct


def _iter_named_sources(sources: Sequence[MergeSource]) -> Iterator[tuple[str, MergeSource]]:
    for number, source in enumerate(sources, 1):
        if isinstance(source, Result) and source.input_paths:
            yield source.input_paths[0].name, source
        elif not isinstance(source, str | PathLike):
            yield f"table {number}", source
        elif is_partitioned(source) and not Path(source, MANIFEST).exists():
            yield from ((path.name, path) for path in list_table_files(source))
        else:
            yield Path(source).absolute().name, Path(source)


def _parse_tolerance(text: str | float) -> Tolerance:
    try:
        return Tolerance.parse(text)
    except ValueError as error:
        raise InputError(f"`tolerances=`: {error}") from None


def _require_used_options(options: MergeOptions, sources: Sequence[SourceData]) -> None:
    """Raise an error for a name that fits no source, which is probably misspelled."""
    used = set().union(*(source.used_options for source in sources))
    series = [
        item for source in sources for item in (*source.properties, *source.numeric_conditions)
    ]
    used |= {("columns", item.header) for item in series}
    headers = [header for source in sources for header in source.headers]
    expected = [("by", name) for name in options.by] + [("units", name) for name in options.units]
    expected += [("columns", header) for items in options.columns.values() for header in items]
    for parameter, name in expected:
        if (parameter, name) not in used:
            problem = f"`{parameter}=` names `{name}`, which no source has."
            raise InputError(problem, suggest_nearest_choice(name, headers))
    ruleset = options.ruleset
    required = {name: spec.location for name, spec in ruleset.columns.items() if spec.required}
    for rule in ruleset.rules.values():
        if not rule.location.is_pack:
            required |= dict.fromkeys(
                set(rule.get_required_columns()) - ruleset.columns.keys(), rule.location
            )
    for name, location in sorted(required.items()):
        if ("rules", name) not in used:
            raise location.build_error(
                f"No source has a column `{name}`.", suggest_nearest_choice(name, headers)
            )


def _iter_voting_tasks(
    records: AlignedRecords, chosen_values: Mapping[int, Mapping[int, float | None]]
) -> Iterator[tuple[int, VotingTask]]:
    compositions = Compositions.from_amounts([item.composition for item in records.materials])
    valid = records.values.drop(columns=["reason", "input_row"])[records.values["row"] >= 0]
    for index, values in valid.groupby("property"):
        group = records.properties[index]
        yield (
            index,
            VotingTask(
                values,
                (group.unit, group.quantity, records.tolerances.get(group)),
                chosen_values.get(index, {}),
                len(records.sources),
                compositions,
                records.row_materials,
                records.row_conditions,
            ),
        )
