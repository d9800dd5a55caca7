"""From a clean table to a model whose scores can be believed. Names are imported on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "CompositionEncoder": "encoder",
    "cluster": "clustering",
    "encode": "encoded",
    "impact": "curation_impact",
    "predict": "prediction",
    "train": "training",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
