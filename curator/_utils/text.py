"""Numbers, counts and lists as text for messages."""

import re
from collections.abc import Collection, Iterable, Sequence
from math import isfinite

_MAX_PLAIN_MAGNITUDE = 1e9  # larger floats are written with an exponent
MAX_DIGITS = 8  # of a number in a message, leading zeros included
_MIN_ROUNDED_DIGITS = 4  # significant digits left of a number that had more than MAX_DIGITS
# A number that is no part of a word, a formula, a DOI or a version.
_NUMBER = re.compile(
    r"(?<![\w./])(?P<mantissa>\d+(?:\.\d+|,\d{4,})?)(?:[eE][-+]?\d+)?(?![\w/]|\.\d)"
)


def format_number(value: float | None, digits: int = 3) -> str:
    """Format `value` with `digits` significant digits, keeping every digit before the point."""
    if value is None or not isfinite(value):
        return "–"
    is_integer_format = (
        isinstance(value, int) or 10 ** (digits - 1) <= abs(value) < _MAX_PLAIN_MAGNITUDE
    )
    return f"{value:,.0f}" if is_integer_format else f"{value:.{digits}g}"


def round_number(value: float, digits: int = _MIN_ROUNDED_DIGITS) -> str:
    """Write `value` for a message: `digits` significant digits, and at most MAX_DIGITS in all.

    >>> round_number(0.19411664516), round_number(74324.2), round_number(3.2e19)
    ('0.1941', '74324', '3.2e19')
    """
    digits = min(digits, MAX_DIGITS)
    text = f"{value:.{digits}g}"
    if "e+" in text and abs(value) < 10 ** (MAX_DIGITS - 2):
        return f"{value:.0f}"
    if "e" not in text:
        if len(text) <= MAX_DIGITS or _count_digits(text) <= MAX_DIGITS:
            return text
        text = re.sub(r"\.?0*e", "e", f"{value:.{digits - 1}e}")
    return re.sub(r"e\+?(-?)0*", r"e\1", text)


def round_long_numbers(message: str) -> str:
    """Round each number of over MAX_DIGITS digits to the fewest that keep `message` true.

    Numbers that differ still differ, where MAX_DIGITS allows. A quotation in backticks is cut
    with an ellipsis instead. A long integer that does not end in zeros is taken for an identifier.

    >>> round_long_numbers("ZT is 0.19411664516129032, but should be below 0.1941.")
    'ZT is 0.19412, but should be below 0.1941.'
    """
    values = {float(match[0].replace(",", ".")) for match in _NUMBER.finditer(message)}

    def shorten_number(match: re.Match[str]) -> str:
        mantissa = match["mantissa"]
        is_identifier = mantissa.isdigit() and not mantissa.endswith("000")
        if is_identifier or _count_digits(mantissa) <= MAX_DIGITS:
            return match[0]
        is_quoted = message.count("`", 0, match.start()) % 2
        if is_quoted and not mantissa[:MAX_DIGITS].isdigit():
            return f"{mantissa[:MAX_DIGITS]}…{match[0][len(mantissa) :]}"
        value = float(match[0].replace(",", "."))
        for digits in range(_MIN_ROUNDED_DIGITS, MAX_DIGITS + 1):
            text = round_number(value, digits)
            if all(round_number(other, digits) != text for other in values - {value}):
                return text
        return round_number(value, MAX_DIGITS) if isfinite(value) else match[0]

    return _NUMBER.sub(shorten_number, message)


def truncate_text(text: str, limit: int, suffix: str = "") -> str:
    """Shorten `text` to at most `limit` characters, ending in an ellipsis and then `suffix`.

    >>> truncate_text("thermal conductivity (W/mK)", 16, "(W/mK)")
    'thermal c…(W/mK)'
    """
    return text if len(text) <= limit else f"{text[: limit - 1 - len(suffix)]}…{suffix}"


def _count_digits(text: str) -> int:
    return sum(map(str.isdigit, text))


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Format `count` with its noun: `1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_list(items: Iterable[object], max_count: int | None = None, quote: str = "") -> str:
    """Join `items` as `a, b and c`, or past `max_count` as `a, b and 3 more`."""
    texts = [f"{quote}{item}{quote}" for item in items]
    if max_count is not None and len(texts) > max_count:
        texts[max_count:] = [f"{len(texts) - max_count:,} more"]
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def format_table(rows: Sequence[Sequence[str]], right_aligned: Collection[int] = ()) -> str:
    """Pad `rows`, the first of which holds the headers, into columns for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.rjust(widths[index]) if index in right_aligned else text.ljust(widths[index])
            for index, text in enumerate(row)
        ).rstrip()
        for row in rows
    )
