"""Space groups: from a symbol to its number, and from a number to its crystal system."""

import re
import unicodedata
from bisect import bisect_left

from curator.chemistry.data import load_generated_data

_LAST_NUMBERS = {
    "triclinic": 2,
    "monoclinic": 15,
    "orthorhombic": 74,
    "tetragonal": 142,
    "trigonal": 167,
    "hexagonal": 194,
    "cubic": 230,
}
CRYSTAL_SYSTEMS = tuple(_LAST_NUMBERS)
_NUMBER = r"(?:no\.?|#)?(\d{1,3})(?:\.0*)?"
_MAX_TEXT_LENGTH = 80  # characters; longer than any symbol with markup


def normalize_symbol(symbol: str) -> str:
    """Return `symbol` in lower case, without spaces or markup, with each bar as a leading minus."""
    text = unicodedata.normalize("NFKC", symbol).lower()
    text = re.sub(r"\\(?:bar|overline)|[‐-―−]", "-", text)
    text = re.sub(r"</?\w+>|[\s_${}'\"]", "", text)
    return re.sub("(\\d)(?:[\u0304\u0305]|bar)", r"-\1", text)


def parse_space_group_number(text: str | float) -> int | None:
    """Return the number (1 to 230) of a Hermann-Mauguin symbol in any setting, or None.

    >>> list(map(parse_space_group_number, ("P 21/n", "Fd3m", "R -3 c :H", "62", "cubic")))
    [14, 227, 167, 62, None]
    """
    if len(text := str(text)) > _MAX_TEXT_LENGTH:
        return None
    symbol = normalize_symbol(text)
    if number_match := re.fullmatch(_NUMBER, symbol):
        return int(number_match[1]) if 1 <= int(number_match[1]) <= 230 else None
    if combined_match := re.fullmatch(rf"([^(]+)\({_NUMBER}\)", symbol):
        number = parse_space_group_number(combined_match[1])
        if number == int(combined_match[2]):
            return number
    symbol = re.sub(r"\((\d)\)", r"\1", symbol)
    symbol = re.sub(r"(?<=.)(?::\w{1,4}|\(?[hrsz]\)?|o[12])$", "", symbol)
    numbers = load_generated_data("space_groups")
    bar_after = re.sub(r"(\d)-", r"-\1", symbol)
    return numbers.get(symbol) or numbers.get(bar_after)


def get_crystal_system(number: int) -> str | None:
    """Return the crystal system of space group `number`, or None if there is no such group."""
    if number not in range(1, 231):
        return None
    return CRYSTAL_SYSTEMS[bisect_left(list(_LAST_NUMBERS.values()), number)]
