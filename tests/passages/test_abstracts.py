"""Records of many properties against whole abstracts."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

import curator

ABSTRACTS = yaml.safe_load(Path(__file__).with_name("abstracts.yaml").read_bytes())
RECORDS = pd.DataFrame(
    [
        (*record.rsplit(" = ", 1), item["property"], item["unit"], item["passage"], label)
        for item in ABSTRACTS
        for label in ("right", "wrong")
        for record in item[label]
    ],
    columns=["material", "value", "property", "unit", "passage", "label"],
)


@pytest.fixture(scope="module")
def warnings():
    audit = curator.curate(RECORDS.drop(columns="label")).audit.query("severity != 'info'")
    return {row - 1: (rule, text) for row, rule, text in audit[["row", "rule", "message"]].values}


@pytest.mark.parametrize("index", RECORDS.index, ids=RECORDS.material + "=" + RECORDS.value)
def test_only_wrong_records_get_a_warning(warnings, index):
    if RECORDS.label[index] == "right":
        assert warnings.get(index) is None
    else:
        assert warnings[index][0] == "grounded"
