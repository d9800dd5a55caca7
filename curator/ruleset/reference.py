"""Generates the JSON Schema and the reference page from the rule models."""

import inspect
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from curator.checks.registry import RULE_KINDS
from curator.checks.relations.composition import CompositionRule
from curator.config.anomalies import AnomalySettings
from curator.config.column_spec import ColumnSpec
from curator.config.rule_file import RuleFile
from curator.config.rule_spec import RuleSpec
from curator.expressions.functions import CONSTANTS, FUNCTIONS


def build_json_schema() -> dict[str, Any]:
    def generate_schema(model: type[BaseModel]) -> dict[str, Any]:
        return model.model_json_schema(schema_generator=_WithoutDefaults)

    schema = generate_schema(RuleFile)
    properties = schema["properties"]
    subschemas = {
        "columns": {
            "type": "object",
            "additionalProperties": {"anyOf": [generate_schema(ColumnSpec), {"type": "null"}]},
        },
        "rules": {
            "type": "array",
            "items": {"anyOf": [generate_schema(kind.spec) for kind in RULE_KINDS.values()]},
        },
        "composition": generate_schema(CompositionRule),
        "anomalies": generate_schema(AnomalySettings),
    }
    for key, subschema in subschemas.items():
        properties[key] = subschema | {"description": properties[key]["description"]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "curator rules",
    }


class _WithoutDefaults(GenerateJsonSchema):
    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def render_reference_page() -> str:
    return "\n".join(_render_lines()) + "\n"


def _render_lines() -> Iterator[str]:
    yield "# Rule reference\n"
    yield "Printed by `curator rules --reference`. [Writing rules](rules.md) explains the language."
    yield from _render_section("## The file", RuleFile)
    yield from _render_section("## `columns`", ColumnSpec)
    yield "\n## `rules`\n\nEach entry has the key of one kind, and these:"
    yield from _render_key_table(RuleSpec, skip=("on_fail",))
    for key, kind in RULE_KINDS.items():
        yield from _render_section(f"### `{key}`", kind.spec, skip=("name", "why"))
    yield from _render_section("## `composition`", CompositionRule)
    yield from _render_section("## `anomalies`", AnomalySettings)
    yield "\n## Functions\n\n| Function | Gives |\n|---|---|"
    for function in FUNCTIONS.values():
        yield f"| `{function.usage}` | {' '.join(str(function.call.__doc__).split())} |"
    constants = (
        f"`{name}`" + (f" ({unit})" if unit else "") for name, (_, unit) in CONSTANTS.items()
    )
    yield f"\nConstants: {', '.join(constants)}. A column of one of these names goes in backticks."


def _render_section(
    title: str, model: type[BaseModel], skip: tuple[str, ...] = ()
) -> Iterator[str]:
    yield f"\n{title}\n\n{inspect.getdoc(model)}"
    yield from _render_key_table(model, skip)


def _render_key_table(model: type[BaseModel], skip: tuple[str, ...]) -> Iterator[str]:
    yield "\n| Key | Default | Meaning |\n|---|---|---|"
    declared = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    for name, field_info in declared:
        if name not in skip:
            choices = ", ".join(
                f"`{choice}`" for choice in _iter_literal_choices(field_info.annotation)
            )
            meaning = f"{field_info.description}{f' One of {choices}.' if ',' in choices else ''}"
            default = field_info.default
            default = "required" if field_info.is_required() else _format_default(default)
            yield f"| `{field_info.alias or name}` | {default} | {meaning} |"


def _iter_literal_choices(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from [argument] if isinstance(argument, str) else _iter_literal_choices(argument)


def _format_default(default: Any) -> str:
    if isinstance(default, list):
        default = f"[{', '.join(default)}]" if default else None
    if isinstance(default, bool):
        default = str(default).lower()
    return f"`{default}`" if default is not None and default != {} and str(default) else ""
