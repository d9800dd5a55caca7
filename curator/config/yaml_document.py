"""YAML parsing that keeps every scalar as text and records the line of every key.

The models convert numbers and booleans, so `NO` stays text although YAML 1.1 makes it false.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from curator._utils.decoding import decode_text
from curator.errors import InputError, RuleError, suggest_nearest_choice

MAX_BYTES = 20_000_000
MAX_DEPTH = 20
MAX_VALUES = 1_000_000  # with every alias expanded

type KeyPath = tuple[str | int, ...]


@dataclass
class YamlDocument:
    file: str
    content: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    text: str = ""
    _value_count: int = 0

    @classmethod
    def read(cls, path: Path, name: str | None = None, is_trusted: bool = False) -> YamlDocument:
        document = cls(name or str(path))
        if not path.is_file():
            raise document.build_error(
                (), "There is no such file.", "Check its name and directory."
            )
        if path.stat().st_size > MAX_BYTES:
            raise document.build_error(
                (), f"The file is over {MAX_BYTES:,} bytes.", "Check that it is not the table."
            )
        try:
            document.text = _replace_nonbreaking_spaces(decode_text(path.read_bytes()))
            # Through the pure-Python composer, deep nesting is an error and not a crash.
            loader = yaml.CSafeLoader if is_trusted else yaml.SafeLoader
            root = yaml.compose(document.text, loader)
        except InputError as error:
            raise document.build_error((), error.problem, "Give a YAML file.") from None
        except RecursionError:
            raise document.build_error(
                (), f"The file is nested over {MAX_DEPTH} deep.", "Flatten it."
            ) from None
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = (
                f"This is not valid YAML: {getattr(error, 'problem', None) or 'it is not text'}."
            )
            remedy = 'Indent with spaces, and put ranges and expressions in quotes: "[0, 1)".'
            raise RuleError(problem, remedy, document.file, mark and mark.line + 1) from None
        document.lines[()] = 1
        document.content = None if root is None else document._convert_node(root, ())
        return document

    def _convert_node(self, node: yaml.Node, key_path: KeyPath) -> Any:
        """Convert `node` to dictionaries, lists and strings, and record its keys' lines."""
        self._value_count += 1
        if len(key_path) > MAX_DEPTH or self._value_count > MAX_VALUES:
            limits = f"{MAX_DEPTH} levels or {MAX_VALUES:,} values"
            raise self.build_error(
                key_path, f"The file expands to over {limits}.", "Use fewer aliases and levels."
            )
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self.lines[*key_path, index] = item.start_mark.line + 1
            return [
                self._convert_node(item, (*key_path, index))
                for index, item in enumerate(node.value)
            ]
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            name = key.value.strip() if isinstance(key, yaml.ScalarNode) else "(a list or mapping)"
            self.lines[*key_path, name] = key.start_mark.line + 1
            if name in mapping:
                raise self.build_error(
                    (*key_path, name), f"The key `{name}` is repeated.", "Keep one of them."
                )
            mapping[name] = self._convert_node(value, (*key_path, name))
        merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
        return merged | mapping

    def get_line(self, key_path: KeyPath) -> int | None:
        """Return the line of `key_path`, or of its nearest ancestor in the file."""
        while key_path and key_path not in self.lines:
            key_path = key_path[:-1]
        return self.lines.get(key_path)

    def build_error(self, key_path: KeyPath, problem: str, remedy: str = "") -> RuleError:
        return RuleError(problem, remedy, self.file, self.get_line(key_path))

    def validate_model[Model: BaseModel](
        self, model: type[Model], content: Any, key_path: KeyPath = ()
    ) -> Model:
        """Validate `content` as `model`, and raise a RuleError with the line of the first
        error."""
        try:
            return model.model_validate(content)
        except ValidationError as error:
            first_error = min(
                error.errors(), key=lambda detail: detail["type"] != "extra_forbidden"
            )
            raise self.build_error(
                (*key_path, *first_error["loc"]),
                *_describe_validation_error(first_error, model, key_path),
            ) from None


def _replace_nonbreaking_spaces(text: str) -> str:
    """Replace the non-breaking spaces that pasted text has in indentation and after separators."""
    return re.sub(r"(?m)^[-\xa0 ]+|[:,]\xa0", lambda match: match[0].replace("\xa0", " "), text)


def list_model_keys(model: type[BaseModel]) -> list[str]:
    return [declared.alias or name for name, declared in model.model_fields.items()]


def _describe_validation_error(
    error: Any, model: type[BaseModel], key_path: KeyPath
) -> Sequence[str]:
    """Return the problem and, if there is one, the remedy for a pydantic error."""
    keys = [part for part in (*key_path, *error["loc"]) if isinstance(part, str)]
    key = f"`{keys[-1]}`" if keys else "The file"
    match error["type"]:
        case "extra_forbidden" if keys[-1] in ("min", "max", "minimum", "maximum"):
            return f"Unknown key {key}.", 'Give both ends as a `range`, such as "[0, inf)".'
        case "extra_forbidden":
            return f"Unknown key {key}.", suggest_nearest_choice(keys[-1], list_model_keys(model))
        case "missing":
            return f"The key {key} is missing.", "Add it."
        case "value_error":
            return (str(error["ctx"]["error"]),)
        case "literal_error":
            choices = [
                word.strip("'")
                for word in error["ctx"]["expected"].replace(" or ", ", ").split(", ")
            ]
            return f"{key} cannot be `{error['input']}`.", suggest_nearest_choice(
                str(error["input"]), choices
            )
        case "model_type" | "dict_type":
            return f"{key} must be a mapping.", "Write it as `key: value` pairs."
    return (
        f"{key} cannot be `{str(error['input'])[:80]}`.",
        f"{error['msg'].replace('Input', 'It')}.",
    )
