"""The bound schema is read-only."""

from dataclasses import FrozenInstanceError

import pandas as pd
import pytest

import curator
from curator.io.read import read_table
from curator.ruleset.binding import bind_schema


def test_bound_schema_and_columns_are_frozen():
    ruleset = curator.load_rules({"columns": {"x": {"type": "float"}}})
    schema = bind_schema(ruleset, read_table(pd.DataFrame({"x": [1.5, 2.5]})))
    copy = schema.copy_with(seed=1)
    assert (schema.seed, copy.seed) == (0, 1)
    for instance, attribute in [(schema, "seed"), (copy, "seed"), (schema["x"], "type")]:
        with pytest.raises(FrozenInstanceError):
            setattr(instance, attribute, None)
