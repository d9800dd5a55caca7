"""Titles and explanations of the groups of findings, and the methods paragraph."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from curator import __version__
from curator._utils.text import format_count, format_list
from curator._utils.typesetting import typeset_expression
from curator.audit.decisions import Decisions
from curator.audit.run_summary import RunSummary
from curator.checks.relations.equations import EquationRule
from curator.config.rule_spec import RuleSpec
from curator.core.schema import BoundColumn, BoundSchema
from curator.expressions.parser import Expression
from curator.report.hypotheses import GroupKey


class GroupDescription(NamedTuple):
    title: str
    why: str = ""
    statement: str = ""
    symbols: str = ""  # the headers that the statement's symbols stand for


_MAX_LISTED_VALUES = 12
_OUTLIER_EXPLANATION = "Unusual is not wrong: the best material in a table is an outlier too."
_OUTLIER_DETECTORS = {
    "iforest": "Isolation Forest",
    "ocsvm": "one-class SVM",
    "lof": "local outlier factor",
    "knn": "distance to neighbours",
    "mcd": "robust covariance",
}
DETECTOR_NAMES = _OUTLIER_DETECTORS | {
    "cell-finder": "cell prediction",
    "similar-samples": "similar samples",
}
_BUILT_IN_DESCRIPTIONS = {
    "ragged-row": GroupDescription(
        "Rows with too many fields", "No cell is sure to be in its own column."
    ),
    "spelling": GroupDescription(
        "Numbers respelt", "Each had exactly one reading, and is written plainly."
    ),
    "limits": GroupDescription("Bounds and ranges", "They are kept in columns of their own."),
    "not-a-number": GroupDescription(
        "Text among numbers", "Most of this column's cells are numbers."
    ),
    "category-variant": GroupDescription(
        "Variant spellings", "A commoner category is spelled nearly alike."
    ),
    "cell-finder": GroupDescription(
        "Cells that disagree with the table",
        "Each cell is predicted from the rest of its row and from similar rows.",
    ),
    "placeholder": GroupDescription(
        "Placeholders", "One number seems to stand for a missing value."
    ),
    "source-unit": GroupDescription(
        "A source in another unit", "Its rows are all off by one conversion."
    ),
    "swapped-columns": GroupDescription(
        "Swapped cells", "Each of two cells fits the other's column."
    ),
    "duplicate-row": GroupDescription(
        "Repeated rows", "A repeat counts twice in a fit, and leaks into its test."
    ),
    "filled-down": GroupDescription(
        "Values filled down", "A value repeats down a column that usually varies."
    ),
    "copied-values": GroupDescription(
        "Copied values", "Different rows share more digits than chance gives."
    ),
    "unit-block": GroupDescription(
        "Rows in another unit", "A run of rows is off by one conversion."
    ),
    "shifted-row": GroupDescription(
        "Shifted rows", "The row's cells fit the columns next to their own."
    ),
    "wrong-row": GroupDescription(
        "Values in the wrong row", "They fit another row, not their own."
    ),
    "cloned-value": GroupDescription(
        "Cloned values", "One value stands in the rows of many unrelated substances."
    ),
    "fused-digits": GroupDescription(
        "Numbers with fused digits",
        "An uncertainty, a range or a footnote seems to have joined the number.",
    ),
    "physical-limit": GroupDescription(
        "Physically impossible values", "The header names a quantity that cannot have this value."
    ),
    "identifier": GroupDescription(
        "Invalid identifiers", "An identifier has a fixed form, and some have a check digit."
    ),
    "pattern": GroupDescription(
        "Cells that break their column's pattern", "Nearly all other cells are written alike."
    ),
    "identifier-conflict": GroupDescription(
        "One identifier, different substances", "Rows with the same identifier should agree."
    ),
    "formula-name": GroupDescription(
        "Formula against name", "The name and the formula should describe one substance."
    ),
    "molar-mass": GroupDescription("Mass against formula", "The formula fixes the molar mass."),
    "element-reference": GroupDescription(
        "Against reference data for the elements", "The row names an element whose value is known."
    ),
    "charge": GroupDescription("Charge against formula", "The formula states the charge."),
    "charge-balance": GroupDescription("Charge balance", "The charges of the ions should cancel."),
    "electron-count": GroupDescription(
        "Electron count", "The element or formula fixes the number of electrons."
    ),
    "mass-number": GroupDescription("Mass number", "It is the sum of the protons and neutrons."),
    "record": GroupDescription(
        "Implausible records",
        "Each value and unit is checked against the property that its row names.",
    ),
    "grounded": GroupDescription(
        "Records against their passage", "The passage should state the value for this material."
    ),
    "sum": GroupDescription("Parts against their total", "In the other rows, the parts add up."),
    "gibbs-energy": GroupDescription(
        "Gibbs energy against enthalpy and entropy", "The three are tied by ΔG = ΔH − TΔS."
    ),
    "volume-per-atom": GroupDescription(
        "Volume per atom", "The cell is too small or too large for the atoms in it."
    ),
    "density": GroupDescription(
        "Density against the unit cell", "The cell's content and volume fix the density."
    ),
    "cell-content": GroupDescription(
        "Cell content against formula", "A unit cell holds a multiple of the formula."
    ),
    "boxplot": GroupDescription("Far from the rest of the column", _OUTLIER_EXPLANATION),
    "adjusted-boxplot": GroupDescription(
        "Far from the rest of a skewed column", _OUTLIER_EXPLANATION
    ),
    "similar-samples": GroupDescription(
        "Rows unlike their peers", "Rows with similar descriptors usually have a similar target."
    ),
    **{
        rule: GroupDescription(
            f"Unusual rows ({name})", "Each is an unusual combination of values."
        )
        for rule, name in _OUTLIER_DETECTORS.items()
    },
}
_FORMULA_DESCRIPTIONS = {
    "error": GroupDescription(
        "Formulas that cannot be used", "No one composition can be read from these."
    ),
    "warning": GroupDescription(
        "Doubtful formulas",
        "These give no one composition, give an implausible one, or were repaired by a guess.",
    ),
    "info": GroupDescription("Formulas respelt or annotated", "Each had exactly one reading."),
}
_DECISION_WORDS = (
    ("set", "value", "set"),
    ("keep", "finding", "dismissed"),
    ("drop", "row", "dropped"),
)


def describe_group(key: GroupKey, schema: BoundSchema) -> GroupDescription:
    rule, column = get_effective_rules(schema).get(key.rule), schema.columns_by_name.get(key.rule)
    if key.stage == "formula":
        return _FORMULA_DESCRIPTIONS[key.severity]
    if rule and key.stage == "relation":
        statement, symbols = describe_rule(rule, schema), _describe_symbols(rule, schema)
        return GroupDescription(_format_title(rule.name), rule.why or "", statement, symbols)
    if column and column.spec and key.stage in ("read", "value", "relation"):
        subject = "Spellings and placeholders" if key.severity == "info" else "Values not allowed"
        source = column.spec.source and f"Source: {column.spec.source}."
        why = " ".join(filter(None, (column.spec.description, source)))
        return GroupDescription(f"{subject} in {column.label}", why, describe_column_spec(column))
    return _BUILT_IN_DESCRIPTIONS.get(key.rule, GroupDescription(_format_title(key.rule)))


def get_effective_rules(schema: BoundSchema) -> dict[str, RuleSpec]:
    """Return all rules by name; bound ones have their absent optional columns removed."""
    return schema.ruleset.rules | {rule.name: rule for rule in schema.rules}


def _format_title(name: str) -> str:
    words = name.replace("-", " ")
    return words[0].upper() + words[1:] if words[:3].isalpha() and words[:3].islower() else words


def _describe_symbols(rule: RuleSpec, schema: BoundSchema) -> str:
    symbols = rule.get_symbols(schema) if isinstance(rule, EquationRule) else {}
    return ", ".join(
        f"{symbol} is {schema[name].label}"
        for name, symbol in symbols.items()
        if not re.match(rf"{re.escape(symbol)}(?!\w)", schema[name].label)
    )


def describe_rule(rule: RuleSpec, schema: BoundSchema) -> str:
    """Format the parameters that the rule file sets for `rule`."""
    parts = []
    symbols = rule.get_symbols(schema) if isinstance(rule, EquationRule) else {}
    labels = {name: column.label for name, column in schema.columns_by_name.items()}
    for key in type(rule).model_fields:
        if key in rule.model_fields_set and key not in (*RuleSpec.model_fields, "says"):
            if not (value := getattr(rule, key)):
                continue
            if isinstance(value, Expression):
                value = typeset_expression(value.tree, symbols)
            items = map(str, value if isinstance(value, list) else [value])
            text = ", ".join(items if symbols else (labels.get(item, item) for item in items))
            parts.append(
                str(text) if key == "check" else f"{key.replace('_', ' ').strip()}: {text}"
            )
    return "; ".join(part.strip() for part in parts)


def describe_column_spec(column: BoundColumn) -> str:
    """Format the allowed values, or the type and range, of a declared column."""
    assert column.spec is not None
    if values := column.spec.values:
        ellipsis = ", …" * (len(values) > _MAX_LISTED_VALUES)
        return f"one of {', '.join(values[:_MAX_LISTED_VALUES])}{ellipsis}"
    if column.spec.range and column.is_unit_known:
        return f"{column.type} in {column.allowed_range} {column.unit or ''}".strip()
    return column.type


def format_rule_files(schema: BoundSchema) -> str:
    """List the names of the rule files, without their directories."""
    return ", ".join(PurePath(name).name for name in schema.ruleset.file_digests)


def format_methods_paragraph(run_summary: RunSummary, decisions: Decisions | None) -> str:
    """Format a paragraph for a paper's methods section, with this run's counts."""
    return " ".join(_iter_methods_sentences(run_summary, decisions))


def _iter_methods_sentences(run_summary: RunSummary, decisions: Decisions | None) -> Iterator[str]:
    schema, rows, actions = (
        run_summary.schema,
        run_summary.row_counts,
        run_summary.count_by("action"),
    )
    size = f"{format_count(rows['in'], 'row')}, {format_count(len(schema.columns), 'column')}"
    yield f"The table ({size}) was curated with curator {__version__}."
    evaluated = [
        rule for rule in schema.rules if run_summary.depth == "all" or not rule.is_statistical
    ]
    declared_count = sum(item.spec is not None for item in schema.columns)
    checked = [
        *(
            [f"the declared type and range of {format_count(declared_count, 'column')}"]
            if declared_count
            else []
        ),
        *(
            [f"{format_count(len(evaluated), 'rule')} on rows and groups of rows"]
            if evaluated
            else []
        ),
    ]
    if checked:
        files = f" (rules: {format_rule_files(schema)})" if schema.ruleset.file_digests else ""
        yield f"It was checked against {format_list(checked)}{files}."
    if schema.formula_columns:
        yield "Chemical formulas were parsed and their spelling checked."
    if run_summary.depth == "all":
        rejecting = schema.ruleset.anomalies.on_fail == "reject"
        effect = "outlying rows were rejected" if rejecting else "these checks changed no data"
        yield f"Values and rows were screened statistically (seed {schema.seed}); {effect}."
    decision_counts = Counter(
        decision.kind for decision in (decisions.applied if decisions else ())
    )
    if decided := [
        f"{format_count(decision_counts[kind], noun)} {verb}"
        for kind, noun, verb in _DECISION_WORDS
        if kind in decision_counts
    ]:
        yield f"On review, the outcome was {format_list(decided)}."
    changes = [
        f"{format_count(actions[item], 'cell')} {item}"
        for item in ("corrected", "blanked")
        if item in actions
    ]
    kept = format_count(rows["kept"], "row was", "rows were")
    changed = f"with {format_list(changes)}" if changes else "with no cell changed"
    rejected = f"{rows['rejected']:,}" if rows["rejected"] else "none"
    yield f"In all, {kept} kept and {rejected} rejected, {changed}."
    if rows["warned"]:
        yield f"A warning remains on {format_count(rows['warned'], 'kept row')}."
    yield "An audit log records every change, and the original table can be rebuilt from it."
