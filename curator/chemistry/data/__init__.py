"""The data files of this package: generated ones (see ../build_data.py) and the vocabulary."""

from functools import cache
from pathlib import Path
from typing import Any

import orjson

DATA_DIRECTORY = Path(__file__).parent


@cache
def load_generated_data(name: str) -> Any:
    return orjson.loads((DATA_DIRECTORY / f"{name}.json").read_bytes())["data"]
