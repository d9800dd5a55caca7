"""The plain text of a LaTeX fragment. Unknown macros stay verbatim, so nothing is dropped."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from curator.io.formats.markup.model import LINE_BREAK, format_superscript, normalize_spaces

# Argument signatures in pylatexenc's notation. These macros print only their last argument.
_WRAPPERS = {
    **dict.fromkeys(["textbf", "textit", "textrm", "textsf", "texttt", "textsc", "emph"], "{"),
    **dict.fromkeys(["mathrm", "mathbf", "mathit", "mathsf", "bm", "boldsymbol", "text"], "{"),
    **dict.fromkeys(["textnormal", "underline", "mbox", "ensuremath", "textsubscript"], "{"),
    **dict.fromkeys(["ce", "ch", "url", "colhead"], "{"),
    **dict.fromkeys(["makecell", "thead", "shortstack", "num", "tablenum", "si", "unit"], "[{"),
    **dict.fromkeys(["textcolor", "rotatebox", "parbox", "href"], "[{{"),
    "caption": "*[{",
    "multicolumn": "{{{",
    "multirow": "[{[{[{",
}
_INVISIBLE = {
    **dict.fromkeys(
        ["phantom", "hphantom", "vphantom", "label", "noalign", "cline", "hhline"], "{"
    ),
    **dict.fromkeys(["rowcolor", "cellcolor", "color", "cmidrule"], "[{"),
    **dict.fromkeys(["toprule", "midrule", "bottomrule", "addlinespace"], "["),
    **dict.fromkeys(["hline", "centering", "raggedright", "raggedleft", "arraybackslash"], ""),
    **dict.fromkeys(["bf", "it", "rm", "bfseries", "itshape", "small", "footnotesize"], ""),
    **dict.fromkeys(["endhead", "endfirsthead", "endfoot", "endlastfoot", "left", "right"], ""),
    **dict.fromkeys(["scriptsize", "boldmath", "strut", "!", "-"], ""),
    "vspace": "*{",
    "rule": "[{{",
    "specialrule": "{{{",
}
_SUPERSCRIPTS = dict.fromkeys(["textsuperscript", "tnote", "tablenotemark"], "{")
_REFERENCES = dict.fromkeys(["cite", "citep", "citet", "onlinecite", "ref", "footnote"], "*[[{")
_QUANTITIES = dict.fromkeys(["SI", "qty"], "[{{")
_SIGNATURES = _WRAPPERS | _INVISIBLE | _SUPERSCRIPTS | _REFERENCES | _QUANTITIES
_SIGNATURES |= {"hspace": "*{", "footnotemark": "["}
# Symbols that pylatexenc lacks or spells differently, then siunitx's prefixes and units.
_SYMBOLS = dict(
    pair.split("=")
    for pair in """le=≤ ge=≥ sim=~ degree=° textdegree=° textmu=µ textpm=± textminus=− lt=< gt=>
    pico=p nano=n micro=µ milli=m centi=c kilo=k mega=M giga=G per=/ squared=² cubed=³ percent=%
    kelvin=K celsius=°C degreeCelsius=°C volt=V electronvolt=eV eV=eV siemens=S metre=m meter=m
    cm=cm nm=nm watt=W pascal=Pa GPa=GPa MPa=MPa gram=g mole=mol joule=J ohm=Ω angstrom=Å
    second=s hour=h ampere=A tesla=T hertz=Hz newton=N""".split()  # noqa: SIM905
) | dict.fromkeys(["\\", "newline", "linebreak"], LINE_BREAK)
TABLE_ENVIRONMENTS = {
    **dict.fromkeys(["tabular", "longtable", "array", "tblr"], "[{"),
    **dict.fromkeys(["tabular*", "tabularx", "tabulary"], "{[{"),
}
_OPERATORS = {"times", "pm", "cdot", "le", "ge", "leq", "geq", "approx", "sim", "AA"}
_MATH = re.compile(r"(?<!\\)\$\$?(?!\s)[^$]+(?<!\\)\$\$?(?!\d)|\\\(.+?\\\)")

_CONTEXT = latexwalker.get_default_latex_context_db()
_CONTEXT.add_context_category(
    "tables",
    macros=[MacroSpec(*item) for item in _SIGNATURES.items()],
    environments=[EnvironmentSpec(*item) for item in TABLE_ENVIRONMENTS.items()],
    prepend=True,
)
_CONVERTER = latex2text.LatexNodes2Text()


def parse_nodes(source: str, position: int = 0) -> list[Any]:
    """Parse `source`, or only the node at a nonzero `position`.

    Raises `LatexWalkerParseError` for unbalanced braces, math or environments.
    """
    walker = latexwalker.LatexWalker(source, _CONTEXT, tolerant_parsing=False)
    return walker.get_latex_nodes(position, read_max_nodes=1 if position else None)[0]


def get_arguments(node: Any) -> list[Any]:
    """The argument nodes of a macro or environment, without absent optional ones."""
    return [argument for argument in getattr(node.nodeargd, "argnlist", ()) if argument]


def convert_latex(source: str) -> str:
    """The text that `source` prints, or `source` itself if it cannot be parsed."""
    if not re.search(r"[\\${}^~%]|--", source):
        return normalize_spaces(source)
    # Scripts become macros, so that the parser finds their arguments.
    marked = _MATH.sub(lambda math: re.sub(r"(?<!\\)_", r"\\textsubscript ", math[0]), source)
    marked = re.sub(r"(?<!\\)_(?=\{)", r"\\textsubscript", marked)
    marked = re.sub(r"(?<!\\)\^(\d[+-](?=[}$])|[+-]?\d+)", r"^{\1}", marked)
    marked = re.sub(r"(?<!\\)\^", r"\\textsuperscript ", marked)
    try:
        return normalize_spaces(_convert_nodes(parse_nodes(marked)))
    except latexwalker.LatexWalkerError:
        return normalize_spaces(source)


def convert_inline_math(text: str, escape: Callable[[str], str] = str) -> str:
    """Convert `$…$` and `\\(…\\)` in HTML or Markdown text, and apply `escape` to each result."""

    def convert_match(math: re.Match[str]) -> str:
        is_price = re.fullmatch(r"\$(?:/[^\\^_]*|[\d.,]+\W)\$", math[0])
        return math[0] if is_price else escape(convert_latex(re.sub(r"(?<!\\)%", r"\\%", math[0])))

    return _MATH.sub(convert_match, text)


def _convert_nodes(nodes: Iterable[Any]) -> str:
    return "".join(map(_convert_node, nodes))


def _convert_node(node: Any) -> str:
    if isinstance(node, latexwalker.LatexCharsNode):
        return node.chars
    if isinstance(node, latexwalker.LatexCommentNode):
        return ""
    if isinstance(node, latexwalker.LatexMacroNode):
        return _convert_macro(node) + node.macro_post_space * (node.macroname in _OPERATORS)
    if isinstance(node, latexwalker.LatexSpecialsNode):
        return LINE_BREAK if node.specials_chars == "&" else _CONVERTER.node_to_text(node)
    return _convert_nodes(node.nodelist)


def _convert_macro(node: Any) -> str:
    name, arguments = node.macroname, get_arguments(node)
    if name in _INVISIBLE:
        return ""
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if name == "hspace":
        return " "
    last = _convert_nodes(arguments[-1:])
    if name == "footnotemark":
        return f"[{last}]" if last else "*"
    if name in _WRAPPERS:
        return last
    if name in _SUPERSCRIPTS:
        return format_superscript(last)
    if name in _REFERENCES:
        return f"[{last}]"
    if name in _QUANTITIES:
        return f"{_convert_nodes(arguments[-2:-1])} {last}"
    if name in ("bar", "overline") and last.isdecimal():
        return f"-{last}"  # the inversion axis of a space group
    if name in ("frac", "dfrac", "tfrac") and len(arguments) == 2:
        parts = [_convert_node(argument) for argument in arguments]
        return "/".join(part if re.fullmatch(r"[\w.]+", part) else f"({part})" for part in parts)
    return _CONVERTER.node_to_text(node) or f"{node.latex_verbatim().strip()} "
