"""`to_pandera()` supports the operations of any pandera schema."""

import copy
import pickle

import pandas as pd
import pandera.pandas as pandera
import pytest

import curator

RULES = {
    "columns": {
        "formula": {"type": "formula"},
        "gap": {"unit": "eV", "range": [0, 10]},
        "phase": {"values": ["cubic", "hexagonal"]},
    },
    "rules": [{"name": "order", "check": "gap <= limit * quantity(1, 'eV')"}],
}
VALID_FRAME = pd.DataFrame(
    {"formula": ["Si", "GaN"], "gap (meV)": [1120.0, 3400.0], "phase": "cubic", "limit": 5.0}
)
INVALID_FRAME = [
    VALID_FRAME.assign(**{"gap (meV)": [-1.0, 3400.0]}),
    VALID_FRAME.assign(limit=2.0),
    VALID_FRAME.assign(phase="liquid"),
    VALID_FRAME.assign(formula=["Si", "not known"]),
    VALID_FRAME.drop(columns="limit"),
    VALID_FRAME.drop(columns="phase"),
]


@pytest.fixture
def schema():
    return curator.load_rules(RULES).to_pandera()


def is_valid(schema, frame):
    try:
        schema.validate(frame, lazy=True)
    except pandera.errors.SchemaErrors:
        return False
    return True


def set_attribute(schema, name, value):
    schema = copy.deepcopy(schema)
    setattr(schema, name, value)
    return schema


TRANSFORMS = {
    "identity": lambda schema: schema,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda schema: pickle.loads(pickle.dumps(schema)),
    "add": lambda schema: schema.add_columns({"note": pandera.Column(required=False)}),
    "update": lambda schema: schema.update_column("gap", description="Band gap"),
    "update_many": lambda schema: schema.update_columns({"gap": {"title": "Band gap"}}),
    "strict": lambda schema: set_attribute(schema, "strict", True),
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transformed_schema_enforces_the_rules(schema, transform):
    schema = TRANSFORMS[transform](schema)
    assert is_valid(schema, VALID_FRAME)
    assert [is_valid(schema, frame) for frame in INVALID_FRAME] == [False] * len(INVALID_FRAME)


def test_added_and_updated_columns_are_enforced(schema):
    added = schema.add_columns({"year": pandera.Column(int, pandera.Check.ge(1900))})
    assert is_valid(added, VALID_FRAME.assign(year=2001))
    assert not is_valid(added, VALID_FRAME.assign(year=1)) and not is_valid(added, VALID_FRAME)
    by_header = schema.add_columns({"gap (meV)": pandera.Column(checks=pandera.Check.le(4000))})
    assert is_valid(by_header, VALID_FRAME) and not is_valid(by_header, INVALID_FRAME[0])
    assert not is_valid(by_header, VALID_FRAME.assign(**{"gap (meV)": 4500.0}))
    repeated = VALID_FRAME.assign(**{"gap (meV)": 1120.0})
    assert not is_valid(schema.update_column("gap", unique=True), repeated)
    assert not is_valid(set_attribute(schema, "unique", ["gap", "phase"]), repeated)
    assert is_valid(schema, repeated)


@pytest.mark.parametrize("name", ["phase", "limit"])
def test_removed_column_is_not_required(schema, name):
    assert is_valid(schema.remove_columns([name]), VALID_FRAME.drop(columns=name))
    assert not is_valid(schema.remove_columns([name]), INVALID_FRAME[0].drop(columns=name))


def test_renamed_column_is_used_by_row_rules(schema):
    renamed = schema.rename_columns({"limit": "maximum"})
    assert is_valid(renamed, VALID_FRAME.rename(columns={"limit": "maximum"}))
    assert not is_valid(renamed, INVALID_FRAME[1].rename(columns={"limit": "maximum"}))


def test_strict_rejects_or_filters_other_columns(schema):
    extended = VALID_FRAME.assign(note="x")[["note", *VALID_FRAME]]
    assert not is_valid(set_attribute(schema, "strict", True), extended)
    filtering = set_attribute(schema, "strict", "filter")
    assert list(filtering.validate(extended)) == list(VALID_FRAME)
    assert not is_valid(filtering, extended.assign(limit=2.0))


def test_copies_are_equal_and_other_rules_are_not(schema):
    assert schema == copy.deepcopy(schema) == pickle.loads(pickle.dumps(schema))
    other = RULES | {"rules": [{"name": "order", "check": "gap >= limit * quantity(1, 'eV')"}]}
    assert schema != curator.load_rules(other).to_pandera()


def test_pack_schema_fails_frames_that_a_run_skips_as_a_mismatch():
    schema = pickle.loads(pickle.dumps(curator.load_rules("thermoelectric").to_pandera()))
    frame = pd.DataFrame({"PF (W/mK2)": [1e-3] * 25, "T (K)": 300, "kappa": 1.5, "ZT": 0.2})
    assert is_valid(schema, frame)
    assert not is_valid(schema, frame.assign(ZT=2.0))
    assert not is_valid(schema, pd.DataFrame({"formula": ["Si", "Ge"], "ZT": [-1.0, -2.0]}))
    assert not is_valid(schema, pd.DataFrame({"hardness": [1.0]}))
