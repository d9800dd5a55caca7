"""Counts the electrons of a configuration, such as `[Ar] 3d6 4s2` or `2, 8, 14, 2`."""

import math
import re
import unicodedata

from curator.chemistry.elements import SYMBOLS

_MAX_TEXT_LENGTH = 400  # characters; oganesson's configuration with markup has about 270
_CORE = re.compile(r"\[(He|Ne|Ar|Kr|Xe|Rn|Og)\]")
# In `2s22p6` the last digit before a letter is the next shell's number.
_SUBSHELL = re.compile(r"[1-8][spdfg](\d{1,2}(?![spdfg]))?")
_SHELL_LIST = re.compile(r"[\[(]?\d{1,2}(?:(?: ?[,;|-] ?| )\d{1,2}){1,8}[\])]?")
_MARKUP = re.compile(r"<sup>|[\^{*]|\((?:predicted|calculated)\)")


def count_electrons(text: str) -> float:
    """Return the number of electrons in the configuration `text`, or NaN if it is none.

    >>> count_electrons("[Ar] 3d6 4s2"), count_electrons("1s22s22p"), count_electrons("2, 8, 1")
    (26.0, 5.0, 11.0)
    """
    if len(text) > _MAX_TEXT_LENGTH:
        return math.nan
    text = _MARKUP.sub("", unicodedata.normalize("NFKC", text)).replace("</sup>", " ").strip()
    if _SHELL_LIST.fullmatch(text):
        return float(sum(map(int, re.findall(r"\d+", text))))
    counts = _SUBSHELL.findall(text)
    if not counts or _CORE.sub("", _SUBSHELL.sub("", text), count=1).strip(" .,}"):
        return math.nan
    core = _CORE.search(text)
    core_count = SYMBOLS.index(core[1]) + 1 if core else 0
    return float(core_count + sum(int(count or 1) for count in counts))
