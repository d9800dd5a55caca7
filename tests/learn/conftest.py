import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def oxides():
    """Synthetic: 96 compounds whose `gap` and `kind` follow from their lithium and a dose."""
    rng = np.random.default_rng(0)
    metals = ["Ti", "Mn", "Fe", "Co"]
    rows = [(li, metal, o) for li in range(1, 7) for metal in metals for o in (2, 3, 4, 5)]
    lithium = np.array([li / (li + 1 + o) for li, _, o in rows])
    dose = rng.uniform(0, 1, len(rows)).round(3)
    return pd.DataFrame(
        {
            "formula": [f"Li{li}{metal}O{o}" for li, metal, o in rows],
            "dose": dose,
            "gap": (4 * lithium + dose + rng.normal(0, 0.05, len(rows))).round(3),
            "kind": np.where(lithium > 0.44, "rich", "poor"),
        }
    )


@pytest.fixture
def write_table(tmp_path):
    """Write a DataFrame as CSV and return its path."""

    def save(frame, name="table.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save
