"""Find, explain and mend the wrong cells of a materials table.

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "CuratorError": "errors",
    "InputError": "errors",
    "Result": "api",
    "RuleError": "errors",
    "check": "api",
    "curate": "api",
    "curate_in_pieces": "api",
    "init": "rulebook.drafting",
    "load_rules": "rulebook.loader",
    "parse_formula": "chemistry",
    "undo": "api",
}
_SUBPACKAGES = ("discover", "learn")
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBPACKAGES]
