"""Entries of a drafted rule file and their serialization as commented YAML."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

_PLAIN_SCALAR_PATTERN = re.compile(r"(?!(?i:null)$)[^\W_][\w./%^°-]*(?: [\w./%^°-]+)*")
_LINE_WIDTH = 100  # characters
_MAX_EXAMPLE_LENGTH = 40  # characters of one cell quoted in a comment


@dataclass
class DraftEntry:
    """A drafted column or rule: its rule-file keys, and comments that give the evidence."""

    name: str
    keys: dict[str, Any] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)


def format_yaml_value(value: Any) -> str:
    """Serialize a string or a list of strings, quoting any that YAML could misinterpret."""
    if isinstance(value, list):
        return f"[{', '.join(map(format_yaml_value, value))}]"
    if _PLAIN_SCALAR_PATTERN.fullmatch(value):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()


def iter_comment_lines(text: str, indent: str = "") -> Iterator[str]:
    """Wrap `text` as a YAML comment, replacing control characters that could terminate it."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    prefix = f"{indent}# "
    yield from textwrap.wrap(
        printable,
        _LINE_WIDTH,
        initial_indent=prefix,
        subsequent_indent=prefix,
        break_on_hyphens=False,
    )


def iter_entry_lines(entry: DraftEntry) -> Iterator[str]:
    """Yield the indented comment and key lines of `entry`."""
    yield from iter_comment_lines(" ".join(entry.comments), "    ")
    for key, value in entry.keys.items():
        line = f"    {key}: {format_yaml_value(value)}"
        if len(line) > _LINE_WIDTH and isinstance(value, list):
            yield from (f"    {key}:", *(f"      - {format_yaml_value(item)}" for item in value))
        else:
            yield line


def format_examples(items: Iterable[Any], max_count: int = 5) -> str:
    """Join the first `max_count` items, truncating long ones, and count the remainder."""
    texts, limit = [str(item) for item in items], _MAX_EXAMPLE_LENGTH
    examples = (f"{text[: limit - 1]}…" if text[limit:] else text for text in texts[:max_count])
    omitted_count = len(texts) - max_count
    return ", ".join(examples) + (f" and {omitted_count:,} more" if omitted_count > 0 else "")
