"""Matplotlib charts as inline SVG that follows the page into dark mode.

Draw with the colors named here: each is replaced by the CSS variable of the same role.
"""

import re
import warnings
from collections.abc import Callable
from io import StringIO
from typing import Concatenate

from cycler import cycler
from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from curator._utils.text import truncate_text

FOREGROUND_COLOR, MUTED_COLOR, LINE, BACKGROUND_COLOR = "#1c2330", "#5a6474", "#dde1e7", "#fffffe"
GOOD, WARNING, ERROR = "#1d7549", "#945c00", "#b5302a"
SERIES_COLORS = (
    "#2565ae",
    "#d1661a",
    "#1a8f75",
    "#a8479b",
    "#8a7a12",
    "#3aa0cf",
    "#c9435b",
    "#6b62c9",
)
ACCENT_COLOR = SERIES_COLORS[0]
# Series differ in shape as well as in color.
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
DASHES = ("-", "--", "-.", ":")

_CSS_VARIABLES = {
    FOREGROUND_COLOR: "ink",
    MUTED_COLOR: "muted",
    LINE: "line",
    BACKGROUND_COLOR: "card",
}
_CSS_VARIABLES |= {GOOD: "good", WARNING: "warning", ERROR: "error"}
_CSS_VARIABLES |= {color: f"series-{index}" for index, color in enumerate(SERIES_COLORS, 1)}

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "curator",
    "text.parse_math": False,  # a header may hold dollar signs
    "font.size": 9,
    "text.color": FOREGROUND_COLOR,
    "axes.edgecolor": MUTED_COLOR,
    "axes.labelcolor": FOREGROUND_COLOR,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 9,
    "axes.prop_cycle": cycler(color=SERIES_COLORS),
    "xtick.color": MUTED_COLOR,
    "ytick.color": MUTED_COLOR,
    "grid.color": LINE,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "patch.edgecolor": FOREGROUND_COLOR,
}


_CHART_WIDTH, _CHART_HEIGHT = 4.8, 3.4  # inches: half the width of the page
_MIN_ZOOM, _MAX_ZOOM = 0.85, 1.6  # labels stay legible within these
_BRACKETED_UNIT = re.compile(r"(\([^()]*(\([^()]*\))?[^()]*\)|\[[^[\]]*\])$")


def svg_chart[**Arguments](
    label: str, width: float = _CHART_WIDTH, height: float = _CHART_HEIGHT
) -> Callable[[Callable[Concatenate[Axes, Arguments], object]], Callable[Arguments, Markup]]:
    """Turn `draw_axes(axes, ...)` into a function of the other arguments that returns SVG.

    `label` is what a screen reader says. The size, in inches, suits half the page's width.
    """

    def decorate_function(
        draw_axes: Callable[Concatenate[Axes, Arguments], object],
    ) -> Callable[Arguments, Markup]:
        def render_svg(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
            with style.context(["default", _STYLE]), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws text
                figure = Figure(figsize=(width, height), layout="constrained")
                axes = figure.add_subplot()
                draw_axes(axes, *args, **kwargs)
                for axis in (axes.xaxis, axes.yaxis):
                    if axis.get_scale() == "log":
                        axis.set_label_text(f"{axis.get_label_text()}, log scale".lstrip(", "))
                return _to_inline_svg(figure, label)

        return render_svg

    return decorate_function


def truncate_label(text: object, limit: int = 28) -> str:
    """Collapse whitespace in `text` and truncate it to `limit` characters, keeping a final unit."""
    text = " ".join(str(text).split())
    unit = match[0] if (match := _BRACKETED_UNIT.search(text)) and len(match[0]) < limit - 1 else ""
    return truncate_text(text, limit, unit)


def _to_inline_svg(figure: Figure, label: str) -> Markup:
    stream = StringIO()
    no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(stream, format="svg", transparent=True, metadata=no_metadata)
    body = stream.getvalue().partition("</defs>")[2]  # past the prologue and its global style
    body = re.sub(r"<[^>]+>", lambda tag: _apply_css_variables(tag[0]), body)
    width, height = figure.get_size_inches() * 72
    opening = Markup(
        '<svg class="chart" role="img" aria-label="{}" viewBox="0 0 {:g} {:g}" '
        'style="min-width:{:.0f}px;max-width:{:.0f}px">'
    ).format(label, width, height, width * _MIN_ZOOM, width * _MAX_ZOOM)
    return opening + Markup(re.sub(r">\s+<", "><", body))


def _apply_css_variables(tag: str) -> str:
    """Minify one SVG tag and replace its theme colors by CSS variables."""
    if tag.startswith("<g id="):  # matplotlib's group names would repeat from chart to chart
        tag = re.sub(r' id="[^"]*"', "", tag)
    tag = re.sub(r'font-family: [^;]*; | transform="rotate\(-0 [^"]*"', "", tag)
    if "matrix(" not in tag and "scale(" not in tag:
        tag = re.sub(r"(\.\d\d)\d+", r"\1", " ".join(tag.split()))
    return re.sub(
        r"#[0-9a-f]{6}\b",
        lambda color: (
            f"var(--{_CSS_VARIABLES[color[0]]})" if color[0] in _CSS_VARIABLES else color[0]
        ),
        tag,
    )
