"""Migrations of stored models, applied to the skops schema before any object is built."""

import json
from typing import Any

from curator.learn.persistence.stored_types import FIELDS_KEY, FORMAT_1_TREES_TAG, TAG_KEY

# Format 1 stored instances of these classes. Their attribute names are the keys of format 2.
_FORMAT_1_TAGS = {
    "curator.learn.domain.Domain": "domain",
    "curator.learn.features.Recipe": "recipe",
    "curator.learn.fitting.Fitted": "fitted",
    "curator.learn.kernels.KernelMachine": "kernel_machine",
    "curator.learn.predictor.Certainty": "certainty",
    "curator.learn.predictor.Predictor": "predictor",
    "curator.learn.relevance.RelevanceRidge": "relevance_ridge",
    "curator.learn.scaling.Scaler": "scaler",
}
_FORMAT_1_TREES = ("sklearn.tree.", "sklearn.ensemble._forest.")
_FORMAT_1_LOGISTIC = "curator.learn.models.Logistic"


def get_type_name(node: dict[str, Any]) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _build_node(name: str, loader: str, content: Any) -> dict[str, Any]:
    return {"__class__": name, "__module__": "builtins", "__loader__": loader, "content": content}


def _tag_node(node: dict[str, Any], tag: str) -> None:
    tag_node = _build_node("str", "JsonNode", json.dumps(tag)) | {"is_json": True}
    key_types = [_build_node("str", "TypeNode", None) for _ in (TAG_KEY, FIELDS_KEY)]
    node |= _build_node("dict", "DictNode", {TAG_KEY: tag_node, FIELDS_KEY: node["content"]})
    node["key_types"] = _build_node("list", "ListNode", key_types)


def migrate_format_1_node(node: dict[str, Any]) -> None:
    """Turn a schema node into its format 2 form, in place. Parents must precede their children."""
    type_name = get_type_name(node)
    if type_name == _FORMAT_1_LOGISTIC:
        node["__module__"] = "sklearn.linear_model._logistic"
        node["__class__"] = "LogisticRegression"
    elif type_name.startswith(_FORMAT_1_TREES):
        # scikit-learn 1.10 cannot build the trees of 1.9, so only their attributes are loaded.
        node.pop("__reduce__", None)
        node |= node["content"] | {"__id__": node["__id__"]}
    elif tag := _FORMAT_1_TAGS.get(type_name):
        estimator = node["content"]["content"].get("estimator")
        if estimator and get_type_name(estimator).startswith(_FORMAT_1_TREES):
            _tag_node(estimator, FORMAT_1_TREES_TAG)
        _tag_node(node, tag)
