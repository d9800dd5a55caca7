"""Model files. They are skops archives, never pickles, and may hold only the types listed here."""

import json
import warnings
import zipfile
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from curator.errors import InputError
from curator.learn.persistence.migrations import get_type_name, migrate_format_1_node
from curator.learn.persistence.stored_types import deserialize_object, serialize_object

_TYPES = {
    "builtins": "dict list str tuple",
    "numpy": "float64 int64 uint64 ndarray random._generator.Generator random.mtrand.RandomState",
    "sklearn": """gaussian_process._gpr.GaussianProcessRegressor gaussian_process.kernels.Matern
        neighbors._classification.KNeighborsClassifier neighbors._regression.KNeighborsRegressor
        preprocessing._label.LabelEncoder svm._classes.SVC svm._classes.SVR""",
    "sklearn._loss": """_loss.CyHalfBinomialLoss _loss.CyHalfMultinomialLoss
        _loss.CyHalfSquaredError link.IdentityLink link.Interval link.LogitLink
        link.MultinomialLogit loss.HalfBinomialLoss loss.HalfMultinomialLoss
        loss.HalfSquaredError""",
    "sklearn.ensemble._hist_gradient_boosting": """binning._BinMapper predictor.TreePredictor
        gradient_boosting.HistGradientBoostingClassifier
        gradient_boosting.HistGradientBoostingRegressor""",
    "sklearn.linear_model": """_coordinate_descent.Lasso _perceptron.Perceptron _ridge.Ridge
        _logistic.LogisticRegression _sgd_fast.Hinge""",
}
TRUSTED_TYPES = {f"{package}.{name}" for package, names in _TYPES.items() for name in names.split()}
MODEL_FORMAT_VERSION = 2
_SCHEMA, _VERSION_KEY = "schema.json", "curator_format"
_RETRAIN_REMEDY = "Make it again with `curator train`."


def serialize_model(model: object) -> bytes:
    """Return a model file. Memory addresses are renumbered, so equal models give equal files."""
    content, file = skops.io.dumps(serialize_object(model)), BytesIO()
    with zipfile.ZipFile(BytesIO(content)) as original:
        schema = json.loads(original.read(_SCHEMA)) | {_VERSION_KEY: MODEL_FORMAT_VERSION}
        stable_ids: dict[object, int] = {}
        members: dict[str, str] = {}
        for node in _walk_nodes(schema):
            if "__id__" in node:
                node["__id__"] = stable_ids.setdefault(node["__id__"], len(stable_ids) + 1)
            if "file" in node:
                name = f"{len(members)}{Path(node['file']).suffix}"
                node["file"] = members.setdefault(node["file"], name)
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_SCHEMA), json.dumps(schema), zipfile.ZIP_DEFLATED, 1)
            for old_name, new_name in members.items():
                archive.writestr(
                    zipfile.ZipInfo(new_name), original.read(old_name), zipfile.ZIP_DEFLATED, 1
                )
    return file.getvalue()


def load_model(path: Path) -> Any:
    """Load a model of any released format; raise InputError if it is damaged or untrusted."""
    content = path.read_bytes()
    try:
        stored = _load_trusted(content, path)
    except InputError:
        raise
    except Exception as error:  # damage can surface as any error of zipfile, json, numpy or skops
        raise InputError(
            "The model file is damaged or not curator's.", _RETRAIN_REMEDY, path
        ) from error
    try:
        return deserialize_object(stored)
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"The model file was not loaded: {error}.", _RETRAIN_REMEDY, path
        ) from None


def _load_trusted(content: bytes, path: Path) -> Any:
    with zipfile.ZipFile(BytesIO(content)) as archive:
        schema = json.loads(archive.read(_SCHEMA))
        version, nodes = schema.get(_VERSION_KEY, 1), list(_walk_nodes(schema))
        if version > MODEL_FORMAT_VERSION:
            problem = f"A later curator wrote this model (format {version})."
            raise InputError(problem, "Upgrade curator.", path)
        if version == 1:
            for node in nodes:
                migrate_format_1_node(node)
            content = _replace_schema(archive, schema)
    types = set(map(get_type_name, nodes)) | set(skops.io.get_untrusted_types(data=content))
    if untrusted := sorted(types - TRUSTED_TYPES):
        problem = f"no model of curator's holds {', '.join(untrusted[:3])}"
        raise InputError(f"The model file was not loaded: {problem}.", _RETRAIN_REMEDY, path)
    # tests/formats holds every stored estimator to the predictions of the release that wrote it.
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return skops.io.loads(content, trusted=sorted(types))


def _replace_schema(archive: zipfile.ZipFile, schema: dict[str, Any]) -> bytes:
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, json.dumps(schema) if name == _SCHEMA else archive.read(name))
    return buffer.getvalue()


def _walk_nodes(value: object) -> Iterator[dict]:
    if isinstance(value, dict):
        if "__loader__" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _walk_nodes(item)
