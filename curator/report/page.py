"""Rendering of self-contained HTML pages from Jinja templates."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from curator import __version__
from curator._utils.text import format_count, format_number
from curator.report.summary import shorten_message

_PACKAGE_DIRECTORY = Path(__file__).parent


def render_page(template: str, **context: Any) -> str:
    """Render `templates/<template>`, escaping every value that is not `Markup`.

    Templates can inline a file with `static(name)`, and use the filters defined below.
    """
    return _get_environment().get_template(template).render(context)


def render_inline_code(message: str) -> Markup:
    """Escape `message`, and wrap each span in backticks in a code element."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def _read_static_file(name: str) -> Markup:
    return Markup((_PACKAGE_DIRECTORY / "static" / name).read_text(encoding="utf-8"))


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_PACKAGE_DIRECTORY / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(static=_read_static_file, version=__version__)
    environment.filters.update(
        number=format_number,
        counted=format_count,
        coded=render_inline_code,
        shortened=shorten_message,
    )
    return environment
