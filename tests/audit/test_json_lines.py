"""The audit log's column-wise encoder writes what a JSON library writes for each record."""

import random

import orjson
import pytest

from curator.core.findings import Findings


@pytest.mark.parametrize("seed", range(10))
def test_json_lines_equal_the_dumped_records(seed):
    rng, count = random.Random(seed), 40
    texts = [None, "", "plain", 'a "b"', "back\\slash", "tab\t\n\x00\x1f\x7f", "Å²\u2028😀", "null"]
    related = [None, {"rows": []}, {"rows": [1, 2], "columns": ['"']}, {"hypothesis": "é"}]
    fields = {name: rng.choices(texts, k=count) for name in ("id", "old", "new", "message")}
    fields["row"] = rng.choices([None, 1, 10**12], k=count)
    fields["score"] = rng.choices([None, 0.1, 1.0, 1e-7, 1e21, float("inf")], k=count)
    findings = Findings.from_fields(count, related=rng.choices(related, k=count), **fields)
    findings = Findings((findings + findings).lines[seed:])
    constants = {"file": 'a"b.csv'} if seed % 2 else {}
    expected = [orjson.dumps(record | constants) + b"\n" for record in findings.iter_records()]
    assert b"".join(findings.iter_json_lines(constants)) == b"".join(expected)
