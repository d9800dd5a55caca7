import pandas as pd
import pytest

from benchmarks import corrections
from curator.errors import InputError


def test_example_scores():
    cells = corrections.read_corrections(corrections.EXAMPLE)
    scores = corrections.score_tables(cells, corrections.EXAMPLE.parent)
    # One of the five incidents is a wrong digit that leaves an ordinary value.
    assert corrections.summarize_scores(scores, set()).startswith("recall 0.80 of 5 incidents")


def test_a_correction_outside_the_table_is_refused(tmp_path):
    pd.DataFrame({"x": [1, 2]}).to_csv(tmp_path / "small.csv", index=False)
    (tmp_path / "list.csv").write_text("table,row,column\nsmall,3,x\n")
    with pytest.raises(InputError, match="no cell in row 3, column x"):
        corrections.score_tables(corrections.read_corrections(tmp_path / "list.csv"), tmp_path)
