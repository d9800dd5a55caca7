"""Findings as GitHub Actions workflow commands, which annotate the lines of a pull request."""

from collections.abc import Iterator
from pathlib import Path

from curator.audit.run_summary import RunSummary

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_MAX_ANNOTATIONS = 1000  # GitHub shows far fewer; the rest would only lengthen the log


def iter_github_annotations(run_summary: RunSummary, path: Path, strict: bool) -> Iterator[str]:
    """Yield an `::error` for each finding that fails the check, and a `::warning` for others."""
    failing_rules = {*run_summary.broken_rules, *run_summary.unchecked}
    has_lines = path.is_file() and path.suffix.lower() not in (".xlsx", ".xls", ".ods", ".gz")
    for finding in run_summary.findings.select_most_important(_MAX_ANNOTATIONS).iter_records():
        if finding["severity"] == "info" or finding["stage"] == "review":
            continue
        properties = {"file": path.as_posix(), "line": has_lines and finding["line"]}
        properties["title"] = finding["rule"]
        location = ",".join(
            f"{name}={str(value).translate(_PROPERTY_ESCAPES)}"
            for name, value in properties.items()
            if value
        )
        level = "error" if strict or finding["rule"] in failing_rules else "warning"
        prefix = f"Row {finding['row']}: " if finding["row"] else ""
        yield f"::{level} {location}::{prefix}{finding['message'].translate(_MESSAGE_ESCAPES)}"
