"""Parser for one formatted number: `1.12(3)`, `309 ± 2`, `1.7 × 10⁻¹`, `27 K`, `<0.1`."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from curator._utils.patterns import compile_lazily
from curator.tables.typography import normalize_number_text
from curator.tables.units import is_unit

type CellKind = Literal["number", "missing", "bound", "range", "list", "ambiguous", "text"]
type CommaRole = Literal["decimal", "list", "unknown"]

MISSING_TOKENS = frozenset(
    {"", "-", "--", "---", "?", ".", "..", "...", "…", "/", "na", "n/a", "n.a.", "n.a", "nan"}
    | {"#n/a", "<na>", "none", "null", "nd", "n.d.", "n.d", "n/d", "nr", "n.r.", "unknown"}
    | {"missing", "not available", "not reported", "not measured", "not determined"}
)
_MAX_CELL_LENGTH = 200  # characters; longer cells are text, which bounds the regex cost
# A reading fits a column if it is within this many decades of the column's other values.
_MAX_FIT_DECADES = 1.0
# It is chosen if the other reading is at least this many decades further away.
_MIN_MARGIN_DECADES = 0.5
# `10-12` may be 1e-12 up to this exponent, unless all other values exceed the magnitude below.
_MAX_LOST_EXPONENT = 40
_MIN_RANGE_MAGNITUDE = 1e-3
# A bracketed number of at least this fraction of the value may be a second value: `5.1 (4.9)`.
_MAX_RELATIVE_UNCERTAINTY = 0.5

BELOW_DETECTION = "below the limit of detection or quantification"
_LIMIT = r"(?:l\.?o\.?[dq]|m?d\.?l|l\.?l?d|lloq|(?:the )?detection(?: limit)?|limit of detection)"
_CENSORED = compile_lazily(
    rf"(?:(?:<|≤|below|under) ?{_LIMIT}|b\.?d\.?l?|b\.?l\.?[dq]|b\.?l?o[dq]|lo[dq]"
    r"|tr|traces?|not detected|undetected)\.?",
    re.IGNORECASE,
)
# U+2212 is excluded: it is a minus sign even before a space.
_DETACHED_DASH = compile_lazily(r"\s*[-–—]\s")
_SUPERSCRIPT_NUMBER = compile_lazily(r" ?\^\{?(\d{1,3})(?:[,-] ?\^?\d{1,3})*\)?\}?")

_DIGITS = r"(?:\d+(?:[.,]\d+|[ ']\d{3}(?!\d))*\.?|[.,]\d+)"
_POWER = r"(?: ?[eE]|[dD](?=[+-]\d\d)| ?[×xX*·] ?10 ?(?:\^|\*\*|(?=[+-])|(?<= )|(?<=10)(?=[1-9])))"
_EXPONENT = r" ?[({]?[+-]? ?\d{1,3}(?!\d)[)}]?"
_QUANTITY = compile_lazily(
    rf"(?P<open>\()?(?P<sign>[+-]?) ?"
    rf"(?:10 ?(?:\^|\*\*)(?P<bare>{_EXPONENT})|(?P<digits>{_DIGITS}))"
    rf"(?: ?\((?P<last>\d+(?:[.,]\d+)?)\))?"
    rf"(?:{_POWER}(?P<own>{_EXPONENT}))?"
    rf"(?: ?(?P<bracket>\()?± ?(?P<spread>{_DIGITS})(?P<relative> ?%(?=\)))?(?(bracket)\)))?"
    rf"(?(open)\))"
    rf"(?:(?P<joint>{_POWER})(?P<shared>{_EXPONENT}))?"
    rf"(?:\((?P<late>\d+)\))?",
    re.ASCII,
)
# `Ca2` and `C.1` are labels.
_APPROXIMATION = compile_lazily(
    r"(?:[~≈≃≅]|ca\.|(?-i:ca |c\.(?= |\d\d))|approximately|approx\.?|about|around) ?", re.I
)
_BOUND = compile_lazily(
    r"(?:(?P<upper><=?|[≤≦⩽≲≪]|up to|below|under|less than|max\.?)"
    r"|>=?|[≥≧⩾≳≫]|above|over|more than|at least|min\.?) ?~? ?",
    re.I,
)
_SEPARATOR = compile_lazily(
    r"(?P<unit>\D*?)"
    r"(?:(?P<range> ?(?:-{1,2}?|~|\.\.\.?|…|to) ?)| ?[,;&] ?(?:and )?| (?:and|or|/) | )"
    r"(?=[+-]?\.?\d)"
)
_E_NOTATION = compile_lazily(r"\d\.?[eE][+-]?\d")
_GROUPED = compile_lazily(r"([1-9]\d{0,2}([ ',.])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_DEFAULT_DIGIT_COUNT = 4  # significant digits when the reference text has none
_MAX_DIGIT_COUNT = 15  # significant digits that a float64 preserves
POSITIONAL_EXPONENTS = (-7, 15)  # powers of ten between which no exponent is printed


class ParsedNumber(NamedTuple):
    """The interpretation of one cell."""

    kind: CellKind
    normalized_text: str = ""  # the plain spelling, with the digits as printed
    value: float = math.nan
    resolution: float = math.nan  # the place value of the last printed digit
    uncertainty: float | None = None
    unit: str | None = None
    low: float | None = None
    high: float | None = None
    description: str = ""  # what was normalized, or why the cell is ambiguous
    is_certain: bool = True  # false if the column's other values chose between two readings
    suggestion: str | None = None  # the likelier reading of an ambiguous cell
    is_converted: bool = False  # true if the value was converted from `unit` to the column's unit


class ColumnContext(NamedTuple):
    """Evidence from a column and its file that resolves ambiguous cells."""

    has_thousands_separator: bool = (
        False  # the mark that is not the decimal one separates thousands
    )
    has_space_separator: bool = False
    comma_role: CommaRole = "decimal"
    has_fractions: bool = False
    magnitude_range: tuple[float, float] | None = (
        None  # the smallest and largest non-zero magnitudes
    )

    def is_plausible(self, reading: Sequence[float]) -> bool:
        """Whether `reading` is within `_MAX_FIT_DECADES` of `magnitude_range`."""
        return self._measure_distance(reading) <= _MAX_FIT_DECADES

    def is_more_plausible(self, reading: Sequence[float], other: Sequence[float]) -> bool:
        """Whether `reading` is plausible, and closer to `magnitude_range` than `other`."""
        margin = self._measure_distance(other) - self._measure_distance(reading)
        return self.is_plausible(reading) and margin >= _MIN_MARGIN_DECADES

    def _measure_distance(self, values: Sequence[float]) -> float:
        """Return how many decades the furthest of `values` lies outside `magnitude_range`."""
        if self.magnitude_range is None:
            return math.inf
        low, high = map(math.log10, self.magnitude_range)
        logs = [math.log10(abs(value)) for value in values if value]
        return max((max(low - log, log - high, 0) for log in logs), default=0)


class _ParseOptions(NamedTuple):
    decimal_comma: bool
    context: ColumnContext


NO_CONTEXT = ColumnContext()
_TEXT = ParsedNumber("text")


@lru_cache(maxsize=65536)
def parse_number(
    text: str, decimal_comma: bool = False, context: ColumnContext = NO_CONTEXT
) -> ParsedNumber:
    """Parse a cell as a number, a bound, a range, a list, a missing value or text.

    Bounds, ranges and lists never become one number. `context` resolves ambiguous cells such as
    `1,234`, `12,13`, `300 400` and `10-12`.
    """
    if re.search(r"\d[\u2009\u202f\xa0]\d", text):
        context = context._replace(has_space_separator=True)
    options = _ParseOptions(decimal_comma, context)
    if len(text) > _MAX_CELL_LENGTH:
        return _TEXT
    normalized, notes = normalize_number_text(text)
    if normalized.casefold() in MISSING_TOKENS:
        return ParsedNumber("missing")
    if _CENSORED.fullmatch(normalized):
        return ParsedNumber("bound", low=0.0, description=BELOW_DETECTION)
    if approximation := _APPROXIMATION.match(normalized):
        normalized, notes = normalized[approximation.end() :], [*notes, "approximate value"]
    bound = _BOUND.match(normalized)
    match = _QUANTITY.match(normalized, bound.end() if bound else 0)
    if not match:
        return _TEXT
    number, suffix = _parse_quantity(match, options), normalized[match.end() :]
    if number.kind == "text":
        return number
    if number.kind == "number" and (superscript := _SUPERSCRIPT_NUMBER.fullmatch(suffix)):
        number = _parse_superscript(number, superscript, context)
    elif suffix and (unit := _match_unit(suffix)):
        number = number._replace(unit=unit)
    elif suffix:
        return _TEXT if bound else _parse_range_or_list(match, options)
    if number.kind != "number":
        return number
    if bound:
        low, high = (None, number.value) if bound["upper"] else (number.value, None)
        return ParsedNumber("bound", unit=number.unit, low=low, high=high)
    if _DETACHED_DASH.match(text):
        notes = [*notes, "the detached dash may instead be the remainder of a range"]
        number = number._replace(is_certain=False)
    notes = [*notes, number.description, f"unit {number.unit}" if number.unit else ""]
    description = ", ".join(filter(None, notes))
    return number._replace(
        description=description or ("" if number.normalized_text == text else "plain spelling")
    )


def _parse_superscript(
    base: ParsedNumber, superscript: re.Match[str], context: ColumnContext
) -> ParsedNumber:
    """Parse `2.4²` or `180²`, where the superscript is a footnote mark or an exponent."""
    is_integer = base.normalized_text.lstrip("-").isdecimal()
    if is_integer:
        power = math.inf
        with suppress(OverflowError):
            power = abs(base.value) ** int(superscript[1])
        if not context.is_more_plausible([base.value], [power]):
            description = f"the raised {superscript[1]} may be a footnote mark or an exponent"
            return ParsedNumber(
                "ambiguous", description=description, suggestion=base.normalized_text
            )
    description = ", ".join(
        filter(None, (base.description, f"footnote mark {superscript[1]}, not an exponent"))
    )
    return base._replace(description=description, is_certain=False)


def _match_unit(suffix: str) -> str | None:
    """Return the unit in the `suffix` of a number, or None if it is not a unit."""
    unit = suffix.strip()
    # Directly after digits, most letters are a label (2H, 4a, 316L), and a bracket is a remark.
    is_label = len(suffix) == 1 and suffix not in "KVÅ%°"
    is_unit_shaped = not is_label and not unit[0].isdigit() and unit[0] != "/"
    return unit if is_unit_shaped and is_unit(unit) else None


def _parse_quantity(match: re.Match[str], options: _ParseOptions) -> ParsedNumber:
    """Convert a match of `_QUANTITY` to a value with its resolution and uncertainty."""
    value_exponent, shared_exponent = match["bare"] or match["own"], match["shared"]
    if value_exponent or match["spread"] or match["last"]:
        # An exponent or an uncertainty belongs to one number, which rules out a list.
        options = options._replace(context=options.context._replace(comma_role="decimal"))
    digits = _parse_digits(match["digits"] or "1", options)
    if digits.kind != "number":
        suggestion = digits.suggestion and match["sign"].lstrip("+") + digits.suggestion
        return digits._replace(suggestion=suggestion if match[0] == match.string else None)
    # A lost superscript follows a mantissa, as in 2.5 × 103; 100 × 105 is a pair of dimensions.
    # Fortran prints 1.5D+02 with a point; 2D-10 is a label.
    if re.fullmatch(r"\d{2,} ?[×xX*·] ?10 ?\d+|\d+[dD]-\d+", match[0]):
        return _TEXT
    if (match["bare"] and match["own"]) or (
        value_exponent and shared_exponent and not match["spread"]
    ):
        return _TEXT
    if match["open"] and not match["spread"]:
        return ParsedNumber(
            "ambiguous", description="brackets may mark an estimate or a negative number"
        )
    # In `1.2 ± 3e-2` the power is the uncertainty's; in `1.2 ± 0.3 × 10^-2` it is common.
    has_separate_exponents = (
        match["spread"] and not match["open"] and (value_exponent or match["joint"] in ("e", "E"))
    )
    power = value_exponent or (None if has_separate_exponents else shared_exponent)
    mantissa = match["sign"].lstrip("+") + digits.normalized_text
    normalized_text = f"{mantissa}e{_parse_exponent(power)}" if power else mantissa
    value = float(normalized_text)
    last_digit_exponent = _parse_exponent(power) - len(digits.normalized_text.partition(".")[2])
    uncertainty = None
    if concise_uncertainty := (match["last"] or match["late"] or "").replace(",", "."):
        exponent = _parse_exponent(power) if "." in concise_uncertainty else last_digit_exponent
        uncertainty = float(f"{concise_uncertainty}e{exponent}")
    elif match["spread"]:
        text = match["digits"] or ""
        has_decimal_comma = "," in text and text.replace(",", ".") == digits.normalized_text
        spread_options = _ParseOptions(True, NO_CONTEXT) if has_decimal_comma else options
        spread = _parse_digits(match["spread"], spread_options)
        if spread.kind != "number":
            return spread
        uncertainty = float(f"{spread.normalized_text}e{_parse_exponent(shared_exponent)}")
        uncertainty *= abs(value) / 100 if match["relative"] else 1
    if not math.isfinite(value):
        return _TEXT
    if description := _describe_second_reading(match, value, uncertainty, options.context):
        return ParsedNumber("ambiguous", description=description)
    notes = [
        digits.description,
        power and not _E_NOTATION.search(match[0]) and "power of ten",
        uncertainty is not None and f"uncertainty ±{uncertainty:g}",
    ]
    description = ", ".join(note for note in notes if isinstance(note, str) and note)
    return ParsedNumber(
        "number",
        normalized_text,
        value,
        float(f"1e{last_digit_exponent}"),
        uncertainty,
        description=description,
        is_certain=digits.is_certain,
    )


def _describe_second_reading(
    match: re.Match[str], value: float, uncertainty: float | None, context: ColumnContext
) -> str | None:
    """Return why `match` may mean something other than `value`, or None if it cannot."""
    if match["last"] and uncertainty and 0 < _MAX_RELATIVE_UNCERTAINTY * abs(value) <= uncertainty:
        # Concise notation may exceed the value, as in `0.002 (13)`, `2 (3)` and `12(15)`.
        is_concise = re.search(r"(?:[.,]\d+ |\d)\(\d\d?\)|\(\d\)", match[0])
        if not is_concise:
            return f"({match['last']}) may be a second value, a condition or an uncertainty"
    if pair := re.fullmatch(r"(\d) ?[×xX] ?(10\d+)", match[0]):
        factors = [float(factor) for factor in pair.groups()]
        if context.is_more_plausible(factors, [value]) and not context.is_plausible([value]):
            return f"it may be {value:g} or a pair of dimensions"
    return None


def _parse_exponent(text: str | None) -> int:
    return int(re.sub(r"[ (){}]", "", text)) if text else 0


def _parse_digits(digits: str, options: _ParseOptions) -> ParsedNumber:
    """Normalize the decimal mark and the thousands separators of `digits`."""
    decimal_mark, other_mark = ",." if options.decimal_comma else ".,"
    if digits.replace(decimal_mark, "", 1).isdecimal():
        return ParsedNumber(
            "number", digits.replace(",", "."), description="decimal comma" * ("," in digits)
        )
    grouped = _GROUPED.fullmatch(digits)
    if digits.replace(other_mark, "", 1).isdecimal() and not (
        grouped and options.context.has_thousands_separator
    ):
        mark = "point" if options.decimal_comma else "comma"
        if grouped:
            cause = f"the {mark} may be a decimal mark or part thousands"
            return ParsedNumber(
                "ambiguous", description=f"{cause}; give --decimal point or --decimal comma"
            )
        if options.decimal_comma:
            return ParsedNumber("number", digits, description="decimal point")
        return _parse_comma_pair(digits, options.context)
    if grouped:
        return _parse_digit_groups(grouped, options.context)
    if spaced := re.fullmatch(r"\d+[.,]\d{3}(?: \d{3})+", digits):
        return ParsedNumber(
            "number", spaced[0].replace(" ", "").replace(",", "."), description="spacing"
        )
    return ParsedNumber("list") if "," in digits or " " in digits else _TEXT


def _parse_comma_pair(digits: str, context: ColumnContext) -> ParsedNumber:
    """Parse `12,13` as a decimal or a list, in a column whose decimal mark is not the comma."""
    number = ParsedNumber("number", digits.replace(",", "."), description="decimal comma")
    first, second = digits.split(",")
    if context.comma_role == "decimal":
        return number
    if context.comma_role == "list":
        return ParsedNumber("list")
    if not first or re.match(r"0\d", second):
        return number
    if context.has_fractions:
        if first == "0":
            return number
        if context.is_more_plausible(
            [float(number.normalized_text)], [float(first), float(second)]
        ):
            return number._replace(is_certain=False)
    description = (
        f"it may be {number.normalized_text} or a list; give --decimal comma if it is one number"
    )
    return ParsedNumber("ambiguous", description=description, suggestion=number.normalized_text)


def _parse_digit_groups(grouped: re.Match[str], context: ColumnContext) -> ParsedNumber:
    """Parse `300 400` or `100,200,300` as one number with thousands separators or as a list."""
    mark, groups = grouped[2], grouped[1].split(grouped[2])
    normalized_text = "".join(groups) + (f".{grouped[3]}" if grouped[3] else "")
    number = ParsedNumber("number", normalized_text, description="thousands separator")
    if mark == "'" or any(group[0] == "0" for group in groups):
        return number
    items, value = [float(group) for group in groups], float(normalized_text)
    is_likely_list = context.is_more_plausible(items, [value])
    if grouped[3] and not is_likely_list:
        return number
    if context.has_space_separator if mark == " " else context.has_thousands_separator:
        if not is_likely_list or len(groups[0]) < len(groups[1]):
            return number
    elif is_likely_list or context.comma_role == "list":
        return ParsedNumber("list")
    elif (is_preferred := context.is_more_plausible([value], items)) or len(groups[0]) == 1:
        return number._replace(is_certain=len(groups[0]) == 1 and (is_preferred or len(groups) > 2))
    description = f"it may be {normalized_text} or a list; write one number without separators"
    return ParsedNumber("ambiguous", description=description, suggestion=normalized_text)


def _may_be_lost_power(exponent: float, context: ColumnContext) -> bool:
    """Whether `10-N` may be 10⁻ᴺ that lost its superscript, and not a range from 10 to N."""
    if exponent <= 10:
        return True
    smallest, largest = context.magnitude_range or (0, 0)
    return exponent <= _MAX_LOST_EXPONENT and (smallest <= _MIN_RANGE_MAGNITUDE or largest < 1)


def _parse_range_or_list(first: re.Match[str], options: _ParseOptions) -> ParsedNumber:
    """Parse the range or list that starts with the quantity `first`."""
    text = first.string
    parts, separators = [first], []
    while (separator := _SEPARATOR.match(text, parts[-1].end())) and (
        match := _QUANTITY.match(text, separator.end())
    ):
        if separator["unit"] and not _match_unit(separator["unit"]):
            break
        parts.append(match)
        separators.append(separator)
    suffix = text[parts[-1].end() :]
    unit = _match_unit(suffix) if suffix else None
    if not separators or (suffix and not unit):
        return _TEXT
    if not any(separator["range"] for separator in separators):
        return ParsedNumber("list", unit=unit)
    if len(separators) > 1 or separators[0]["unit"].strip() not in ("", unit):
        return _TEXT
    start, end = (_parse_quantity(part, options) for part in parts)
    if start.kind != "number" or end.kind != "number":
        return _TEXT
    # In `1–5 × 10^-3` the power is common to both ends.
    _, _, exponent = end.normalized_text.partition("e")
    if exponent and not _E_NOTATION.search(parts[1][0]) and "e" not in start.normalized_text:
        start = start._replace(value=float(f"{start.normalized_text}e{exponent}"))
    is_dashed = start.normalized_text == "10" and "-" in separators[0][0]
    if (
        is_dashed
        and end.normalized_text.isdecimal()
        and _may_be_lost_power(end.value, options.context)
    ):
        suggestion = None if unit else f"1e-{end.normalized_text}"
        return ParsedNumber(
            "ambiguous", description="it may be a power of ten or a range", suggestion=suggestion
        )
    low, high = sorted((start.value, end.value))
    return ParsedNumber("range", unit=unit, low=low, high=high)


def format_like(value: float, reference: str) -> str:
    """Format `value` with the significant digit count and the exponent style of `reference`."""
    if not math.isfinite(value):
        return str(value)
    text = reference
    if not (text.isascii() and text.lstrip("-").replace(".", "", 1).isdigit()):
        text = parse_number(text).normalized_text or parse_number(text, True).normalized_text
    digit_count = _DEFAULT_DIGIT_COUNT
    if text and float(text):
        digit_count = min(len(Decimal(text).as_tuple().digits), _MAX_DIGIT_COUNT)
    scientific = f"{value:.{digit_count - 1}e}"
    if not value:
        return "0"
    low, high = POSITIONAL_EXPONENTS
    if "e" in text or not 10.0**low <= abs(value) < 10.0**high:
        return scientific.upper() if "E" in reference else scientific
    return format(Decimal(scientific), "f")
