"""From a clean table to the next experiment. Names are imported on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "reduce": "reduction",
    "replay": "replays",
    "screen": "screening",
    "suggest": "suggestion",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
