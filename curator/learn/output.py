"""Base classes of results, and the writing of result files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from curator.io.output_directory import write_output_directory, write_output_file
from curator.io.write import write_frame
from curator.source import Source

TABLE_FILE = "table.csv"


class SummarizedResult:
    """A result whose `repr` is its text summary."""

    def summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.summary()


@dataclass(repr=False)
class ExtendedTable(SummarizedResult):
    """An input table with appended columns: the result of `encode` and `predict`.

    Attributes
    ----------
    added : pandas.DataFrame
        The new columns, indexed by row number.
    notes : list of str
        The lines of the summary.
    """

    source: Source
    added: pd.DataFrame
    notes: list[str]
    input_paths: list[Path]
    command: str

    @property
    def table(self) -> pd.DataFrame:
        """The parsed input and the new columns, under the input's index or else its row numbers."""
        table, index = self._append_columns(self.source.frame), self.source.table.index
        return table if index is None else table.set_axis(index)

    def to_text_frame(self) -> pd.DataFrame:
        """Return the input's original cells followed by the new columns."""
        columns = self.source.table.columns
        cells = [
            column.cells if column.is_typed else column.cells.to_pandas() for column in columns
        ]
        original = pd.concat([series.set_axis(self.source.frame.index) for series in cells], axis=1)
        return self._append_columns(original.set_axis(self.source.table.headers, axis=1))

    def summary(self) -> str:
        return "\n".join(self.notes)

    def save(self, path: str | Path | TextIO, *, force: bool = False) -> None:
        """Write the table.

        Parameters
        ----------
        path : str, Path or text stream
            A .csv, .xlsx or .parquet file, a stream for CSV, or a directory for table.csv.
        force : bool
            Overwrite an existing output that curator did not write.

        Raises
        ------
        InputError
            If writing would overwrite an input or a protected file.
        """
        table = self.to_text_frame()
        if not isinstance(path, str | Path):
            write_frame(table, path)
        elif is_file_output(Path(path)):
            write_output_file(
                path, self.command, partial(write_frame, table), self.input_paths, force
            )
        else:
            write_result_files(
                path, self.command, {TABLE_FILE: table}, self.source, self.input_paths, force
            )

    def _append_columns(self, original: pd.DataFrame) -> pd.DataFrame:
        original = original.rename(
            columns=lambda header: f"{header} (input)" if header.strip() in self.added else header
        )
        return pd.concat([original, self.added.reindex(original.index)], axis=1)


def is_file_output(path: Path) -> bool:
    """Whether `ExtendedTable.save` writes `path` as one file, and not as a directory."""
    return bool(path.suffix) and not path.is_dir()


def collect_input_paths(*sources: object) -> list[Path]:
    """Return those of `sources` that are paths, which an output must not overwrite."""
    return [Path(source) for source in sources if isinstance(source, str | Path)]


def write_result_files(
    output_directory: str | Path,
    kind: str,
    files: Mapping[str, Any],
    source: Source,
    input_paths: list[Path],
    force: bool = False,
) -> None:
    """Write `files` and a manifest; each is a DataFrame, a JSON dict, text or a writer function."""

    def write_files(staging_directory: Path) -> None:
        for name, content in files.items():
            if isinstance(content, dict):
                content = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
            if isinstance(content, str):
                (staging_directory / name).write_text(content, encoding="utf-8", newline="\n")
            elif isinstance(content, pd.DataFrame):
                write_frame(content, staging_directory / name)
            else:
                content(staging_directory / name)

    origin = {"name": source.name, "sha256": source.table.metadata.sha256}
    write_output_directory(
        Path(output_directory),
        kind,
        write_files,
        {"input": origin, "curation": source.curation},
        input_paths,
        force,
    )
