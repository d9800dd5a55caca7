"""Parsing of boolean cell text."""

_BOOLEAN_TOKENS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0", "0.0"), False),
}


def parse_boolean(text: str) -> bool | None:
    return _BOOLEAN_TOKENS.get(text.casefold())
