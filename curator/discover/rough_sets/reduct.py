"""Construction and loading of the contents of reduct.json."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curator.discover.rough_sets.boxes import Boxes, DesignRange
from curator.discover.rough_sets.classes import TargetClasses, format_threshold
from curator.errors import InputError

REDUCT_FILENAME = "reduct.json"


def build_reduct(
    classes: TargetClasses,
    frame: pd.DataFrame,
    boxes: Boxes,
    kept_by_fold: list[set[int]],
    best_label: int | None,
) -> dict[str, Any]:
    """Describe the kept descriptors and each class's approximations as JSON values."""
    cut_count = sum(map(len, boxes.thresholds.values()))
    descriptors = {
        frame.columns[index]: {
            "cuts": cuts,
            "importance": len(cuts) / cut_count,
            "folds": sum(index in kept for kept in kept_by_fold),
        }
        for index, cuts in sorted(boxes.thresholds.items(), key=lambda item: -len(item[1]))
    }
    lower = (boxes.sizes @ boxes.is_in_lower).tolist()
    upper = (boxes.sizes @ boxes.is_in_upper).tolist()
    return {
        "target": classes.header,
        "edges": classes.edges,
        "rows": len(frame),
        "descriptors": descriptors,
        "dropped": [name for name in frame.columns if name not in descriptors],
        "quality": float(boxes.sizes @ boxes.is_certain / len(frame)),
        "best": None if best_label is None else classes.names[best_label],
        "classes": {
            name: {
                "rows": int(boxes.counts[:, label].sum()),
                "lower": lower[label],
                "upper": upper[label],
                "accuracy": lower[label] / upper[label] if upper[label] else 0.0,
                "ranges": [
                    _describe_range(frame, boxes, design_range, label)
                    for design_range in boxes.find_design_ranges(label)
                ],
            }
            for label, name in enumerate(classes.names)
        },
    }


def _describe_range(
    frame: pd.DataFrame, boxes: Boxes, design_range: DesignRange, label: int
) -> dict[str, Any]:
    rows, limits, conditions = frame[design_range.box_mask[boxes.box_by_row]], {}, []
    for axis, (index, cuts) in enumerate(boxes.thresholds.items()):
        name, edges = frame.columns[index], [None, *cuts, None]
        low = edges[design_range.first_intervals[axis]]
        high = edges[design_range.last_intervals[axis] + 1]
        if (low, high) != (None, None):
            observed = [float(rows[name].min()), float(rows[name].max())]
            limits[name] = {"from": low, "below": high, "seen": observed}
            conditions.append(format_interval(frame[name], low, high))
    return {
        "words": " and ".join(conditions) or "anywhere",
        "limits": limits,
        "rows": len(rows),
        "exceptions": len(rows) - int(boxes.counts[design_range.box_mask, label].sum()),
    }


def format_interval(column: pd.Series, low: float | None, high: float | None) -> str:
    """Phrase `low <= column < high`, where None is unbounded; a one-hot column gives its value."""
    header, separator, category = str(column.name).partition(" = ")
    if separator and np.isin(column, (0, 1)).all():
        return f"{header} is {'not ' if low is None else ''}{category}"
    if low is not None and high is not None:
        return f"{column.name} from {format_threshold(low)} to under {format_threshold(high)}"
    relation = "under" if low is None else "at least"
    return f"{column.name} {relation} {format_threshold(low or high or 0)}"


def read_reduct(source: Any) -> tuple[list[str], str | None]:
    """Return the descriptor names and encoding of a Reduction, its directory or its JSON file."""
    path, reduct = None, getattr(source, "reduct", source)
    try:
        if isinstance(source, str | Path):
            path = Path(source, REDUCT_FILENAME) if Path(source).is_dir() else Path(source)
            reduct = json.loads(path.read_bytes())
        names, encoding = list(map(str, reduct["descriptors"].keys())), reduct.get("encoding")
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        remedy = f"Give the directory that `curator reduce` wrote, or its {REDUCT_FILENAME}."
        raise InputError("This is missing or is not a reduct.", remedy, path) from None
    if not names:
        raise InputError("This reduct keeps no descriptor.", "Omit `reduct=`.", path)
    return names, encoding and str(encoding)
