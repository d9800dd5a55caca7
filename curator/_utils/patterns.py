"""Regular expressions that are compiled on first use, since most runs need few of them."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # copy and pickle look up such names before `__init__` has run
            raise AttributeError(name)
        value = vars(self)[name] = getattr(re.compile(self.pattern, self._flags), name)
        return value


def compile_lazily(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`. Call the result's methods: the functions of `re` do not accept it.

    >>> compile_lazily("[a-z]+", re.I).findall("Fe2O3")
    ['Fe', 'O']
    """
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
