"""The model format: curator's objects as tagged dictionaries whose keys never change.

A stored object is `{"curator_type": TAG, "fields": {KEY: VALUE}}`. Classes and attributes may be
renamed or moved, provided that `STORED_TYPES` follows. A tag or a key may not.
"""

import dataclasses
from typing import Any, NamedTuple

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.tree import BaseDecisionTree

from curator.learn.estimators.boosting import BoostedTrees
from curator.learn.estimators.ensemble import Blend, Ensemble
from curator.learn.estimators.kernels import KernelMachine, MaternProcess
from curator.learn.estimators.members import ExtraTrees, KernelRidge, LinearRidge
from curator.learn.estimators.models import AdaptiveLogisticRegression
from curator.learn.estimators.relevance import RelevanceRidge
from curator.learn.estimators.scaling import Scaler
from curator.learn.estimators.trees import TreeClassifier, TreeRegressor, convert_trees
from curator.learn.features.feature_matrix import FeatureSpec
from curator.learn.persistence.domain import Domain
from curator.learn.persistence.predictor import Calibration, Predictor
from curator.learn.selection.fitting import FittedModel

TAG_KEY, FIELDS_KEY = "curator_type", "fields"
FORMAT_1_TREES_TAG = "format_1_trees"
_TREE_KEYS = ("roots", "children", "features", "thresholds", "values")


class StoredType(NamedTuple):
    """A class, and the attribute that each stored key fills."""

    cls: type
    attributes: dict[str, str]


def _declare_type(cls: type, *keys: str, **renamed: str) -> StoredType:
    """Declare `keys` that are also attribute names, and others as `key="attribute"`."""
    return StoredType(cls, {key: key for key in keys} | renamed)


STORED_TYPES = {
    "predictor": _declare_type(
        Predictor,
        "target",
        "classes",
        "log",
        "fitted",
        "domain",
        "lower_limit",
        recipe="spec",
        certainty="calibration",
    ),
    "recipe": _declare_type(
        FeatureSpec,
        "formula",
        "structure",
        "encoding",
        "fractions",
        "covariances",
        "volume_per_atom",
        "numbers",
        "categories",
        "aliases",
        "elements",
        "units",
        "mixture",
    ),
    "fitted": _declare_type(
        FittedModel,
        "scaler",
        "estimator",
        classes="class_count",
        centre="target_mean",
        spread="target_std",
    ),
    "certainty": _declare_type(Calibration, "slope", "intercept", error="error_bound"),
    "domain": _declare_type(
        Domain,
        "elements",
        "ranges",
        "categories",
        "scaler",
        complete="complete_columns",
        landmarks="reference_rows",
        reach="max_squared_distance",
    ),
    "scaler": _declare_type(
        Scaler,
        "scale",
        element_columns="element_column_count",
        gapped="incomplete_columns",
        centre="center",
    ),
    "kernel_machine": _declare_type(
        KernelMachine,
        "machine",
        "kernel",
        "gamma",
        "support",
        "vectors",
        usual_distance="mean_distance",
        count="training_row_count",
    ),
    "relevance_ridge": _declare_type(
        RelevanceRidge, "values", centre="target_mean", parts="components"
    ),
    "matern_process": _declare_type(MaternProcess, "length_scale", "noise", "rows", "coefficients"),
    "tree_regressor": _declare_type(TreeRegressor, *_TREE_KEYS),
    "tree_classifier": _declare_type(TreeClassifier, *_TREE_KEYS, classes="classes_"),
    "ensemble": _declare_type(
        Ensemble, "classifier", "regressor", "class_weights", "lower_limit", "gains"
    ),
    "blend": _declare_type(Blend, "members", "weights", "powers", "centers", "scales"),
    "boosted_trees": _declare_type(BoostedTrees, "trees", "output_count", "is_classification"),
    "extra_trees": _declare_type(ExtraTrees, "columns", "trees", "trimmed_fraction"),
    "kernel_ridge": _declare_type(
        KernelRidge, "columns", "weights", "is_smooth", "rows", "coefficients", "intercepts"
    ),
    "linear_ridge": _declare_type(LinearRidge, "coefficients", "intercepts"),
}
# The values of keys that older files lack.
_ADDED_FIELDS = {"recipe": {"units": None, "mixture": None}, "predictor": {"lower_limit": None}}
_TAGS = {stored.cls: tag for tag, stored in STORED_TYPES.items()}


def serialize_object(value: Any) -> Any:
    """Replace curator's objects in `value` by tagged dictionaries; leave the rest to skops."""
    if isinstance(
        value, AdaptiveLogisticRegression
    ):  # The subclass only chooses a solver while fitting.
        plain = LogisticRegression()
        vars(plain).update(vars(value))
        return plain
    if isinstance(value, BaseDecisionTree | RandomForestClassifier | RandomForestRegressor):
        value = convert_trees(vars(value))
    if type(value) is list:
        return list(map(serialize_object, value))
    if (tag := _TAGS.get(type(value))) is None:
        return value
    attributes = STORED_TYPES[tag].attributes
    public_names = {name for name in vars(value) if not name.startswith("_")}  # not the caches
    if undeclared := public_names - set(attributes.values()):
        raise TypeError(f"STORED_TYPES[{tag!r}] lacks the attributes {sorted(undeclared)}.")
    fields = {key: serialize_object(getattr(value, name)) for key, name in attributes.items()}
    return {TAG_KEY: tag, FIELDS_KEY: fields}


def deserialize_object(value: Any) -> Any:
    """Invert `serialize_object`. Raise ValueError for a missing or unknown key, or tag."""
    if type(value) is list:
        return list(map(deserialize_object, value))
    if not (isinstance(value, dict) and isinstance(fields := value.get(FIELDS_KEY), dict)):
        return value
    if (tag := value.get(TAG_KEY)) == FORMAT_1_TREES_TAG:
        return convert_trees(fields)
    if tag not in STORED_TYPES:
        raise ValueError(f"it holds an unknown type `{tag}`")
    cls, attributes = STORED_TYPES[tag]
    fields = _ADDED_FIELDS.get(tag, {}) | fields
    if missing := sorted(attributes.keys() - fields.keys()):
        raise ValueError(f"its `{tag}` lacks `{missing[0]}`")
    if unknown := sorted(fields.keys() - attributes.keys()):
        raise ValueError(f"its `{tag}` has an unknown field `{unknown[0]}`")
    state = {name: deserialize_object(fields[key]) for key, name in attributes.items()}
    if dataclasses.is_dataclass(cls):
        return cls(**state)
    instance: Any = object.__new__(cls)
    vars(instance).update(state)
    return instance
