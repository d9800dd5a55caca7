"""Print docs/api.md, built from the signatures and NumPy-style docstrings of the public API."""

import inspect
import re
from annotationlib import Format
from collections.abc import Iterator
from functools import cached_property
from textwrap import dedent
from typing import Any

import curator

PUBLIC_MODULES = (curator, curator.learn, curator.discover)
_SECTION_PATTERN = re.compile(r"(?m)^(\w[\w ]*)\n-{3,}\n")
_ENTRY_PATTERN = re.compile(r"(?m)^(\S.*)\n((?:[ ].*\n?|\n)*)")


def format_docstring(documented: Any) -> Iterator[str]:
    """Yield the Markdown paragraphs of a NumPy-style docstring."""
    summary, *sections = _SECTION_PATTERN.split(inspect.cleandoc(documented.__doc__ or ""))
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title.startswith("Example"):
            yield f"```pycon\n{dedent(body).strip()}\n```"
        elif title == "Notes":
            yield body.strip()
        else:
            entries = _ENTRY_PATTERN.findall(body + "\n")
            yield f"{title}:"
            yield "\n".join(f"- `{head}`: {' '.join(text.split())}" for head, text in entries)


def format_signature(name: str, function: Any) -> str:
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return f"```text\n{name}{inspect.Signature(parameters).format(max_width=90)}\n```"


def format_class(cls: type) -> Iterator[str]:
    """Yield the docstring of `cls` and of its documented public members."""
    yield from format_docstring(cls)
    members = {
        name: member
        for base in reversed(cls.__mro__)
        if base.__module__.startswith("curator")
        for name, member in vars(base).items()
        if not name.startswith("_") and member.__doc__
    }
    for name, member in members.items():
        if inspect.isfunction(member) or isinstance(member, property | cached_property):
            yield f"#### `{cls.__name__}.{name}`"
            if inspect.isfunction(member):
                yield format_signature(name, member)
            yield from format_docstring(member)


def iter_paragraphs() -> Iterator[str]:
    yield "# Python API"
    yield "`make docs` generates this page from the docstrings. The tests run its examples."
    exported, returned = [], {}
    for module in PUBLIC_MODULES:
        yield f"## `{module.__name__}`"
        for name in module.__all__:
            if inspect.ismodule(member := getattr(module, name)):
                continue
            exported.append(member)
            yield f"### `{module.__name__}.{name}`"
            if inspect.isclass(member):
                yield from format_class(member)
                continue
            yield format_signature(name, member)
            yield from format_docstring(member)
            result = inspect.get_annotations(member, format=Format.FORWARDREF)["return"]
            if inspect.isclass(result) and result.__module__.startswith("curator"):
                returned[result] = None
    yield "## Result types"
    for cls in returned:
        if cls not in exported:
            yield f"### `{cls.__name__}`"
            yield from format_class(cls)


def build_page() -> str:
    return "\n\n".join(filter(None, iter_paragraphs())) + "\n"


if __name__ == "__main__":
    print(build_page(), end="")
