"""Recognizes a table of records, and which column has each role, from headers and cells."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from curator.config.catalog import find_quantity, load_catalog
from curator.core.schema import BoundColumn, BoundSchema, RecordColumns
from curator.errors import InputError
from curator.ruleset.type_inference import get_nonmissing_texts

_MIN_PASSAGE_WORDS = 4  # in the median cell; a shorter text is a label
_MIN_VALUE_FRACTION = 0.5  # of the non-missing cells of a value column contain a digit
_EXTRACTED = "(?:extracted|reported|measured|raw|original)"
_NORMALIZED = "(?:normali[sz]ed|standard(?:i[sz]ed)?)"
_MATERIAL = "(?:material|compound|formula|composition|substance|alloy|chemical)s?"
_PASSAGE = (
    "(?:passage|sentence|quote|quotation|evidence|excerpt|snippet|context|paragraph|abstract)s?"
)
# For each role, patterns for a header's lower-case words without separators, best first.
_HEADER_PATTERNS = {
    "value": [
        "(?:property|numeric(?:al)?)?values?",
        f"{_NORMALIZED}values?",
        f"{_EXTRACTED}values?",
    ],
    "unit": ["(?:property|value)?units?|uom", f"{_NORMALIZED}units?", f"{_EXTRACTED}units?"],
    "property": [
        "(?:property|properties)(?:name|type)?",
        "(?:quantity|measurement|parameter|measurand)(?:name|type)?|recordtype",
    ],
    "material": [
        f"(?:chemical)?{_MATERIAL}(?:names?|formula)?",
        "names?|system|sample(?:name)?|entity",
        f"(?:{_EXTRACTED}|{_NORMALIZED})(?:{_MATERIAL}|names?)",
    ],
    "passage": [
        f"(?:source|supporting|evidence|original)?{_PASSAGE}(?:text)?",
        "(?:source|supporting|original)?text",
        "source",
    ],
    "source": ["doi", "source|document|article|paper|reference|ref|citation|publication"],
}
_GENERIC_PARENT = re.compile(
    "values?|measurements?|results?|quantity|propert(?:y|ies)|records?|data"
)
_PARENT_ROLES = {"materials": "material", "compounds": "material", "properties": "property"}


def find_record_columns(
    columns: Sequence[BoundColumn], property_name: str | None = None
) -> RecordColumns | None:
    """Return the roles of `columns` if each row is one property value, else None.

    Such a table has a value column, and a property, unit or passage column or `property_name`.
    """
    values = [column for column in _iter_candidates(columns, "value") if _holds_values(column)]
    values = [column for column in dict.fromkeys(values) if not _is_condition(column)]
    # Several `{value, unit}` objects in a row are the columns of a wide table.
    if not values or (len(values) > 1 and all(map(_get_parent_property, values))):
        return None
    value = next((column for column in values if not _get_parent_property(column)), values[0])
    property_name = property_name or _get_parent_property(value)
    texts = [column for column in columns if not column.is_numeric and column is not value]
    passage = find_passage_column(texts)
    texts = [column for column in texts if column is not passage]
    property_column = next(_iter_candidates(texts, "property"), None)
    unit = _find_unit_column(texts, value)
    if not (property_column or unit or passage or property_name):
        return None
    return RecordColumns(
        value=value,
        material=find_material_column([c for c in texts if c is not property_column]),
        property=property_column,
        unit=unit,
        passage=passage,
        source=next(_iter_candidates([c for c in columns if c is not passage], "source"), None),
        property_name=property_name,
    )


def bind_record_columns(schema: BoundSchema, property_name: str | None) -> None:
    """Set `record_columns` and `measurements` on `schema`, whose column roles are assigned."""
    columns, records = schema.columns, find_record_columns(schema.columns, property_name)
    if property_name and not records:
        raise InputError(
            f"`property=` needs a `value` column, which {schema.metadata.name} lacks.",
            "Rename the column of values, or omit it.",
        )
    if records and not (records.property or records.property_name):
        records = records._replace(property_name=_infer_property_name(schema, records.value))
    texts = [column for column in columns if not column.is_numeric]
    passage = records.passage if records else find_passage_column(texts)
    schema.record_columns, schema.measurements = records, [records] if records else []
    for column in columns:
        if records and column is records.value:
            continue
        if records and _is_verbatim_value(column) and column not in schema.columns_by_name.values():
            column.type, column.role, column.decimal_comma = "text", "text", False
        elif (name := _get_parent_property(column)) and (unit := _find_unit_column(texts, column)):
            is_quoted = not (records or _is_condition(column))
            material = find_material_column(texts)
            schema.measurements.append(
                RecordColumns(
                    column, material, None, unit, passage if is_quoted else None, None, name
                )
            )
        elif passage and not records and column.quantity and not column.quantity.is_condition:
            material, name = find_material_column(texts), column.quantity.label
            schema.measurements.append(
                RecordColumns(column, material, None, column.unit_column, passage, None, name)
            )


def _infer_property_name(schema: BoundSchema, value: BoundColumn) -> str | None:
    """Return the quantity that the rules declare for `value`, or that of their target."""
    target_name, _ = schema.ruleset.roles.get("target", (None, None))
    specs = (value.spec, schema.ruleset.columns.get(target_name or ""))
    return next(
        (load_catalog()[spec.quantity].label for spec in specs if spec and spec.quantity), None
    )


def _get_parent_property(column: BoundColumn) -> str | None:
    """Return the property that a header such as `band_gap.value` names, or None."""
    path, _, key = column.header.rpartition(".")
    parent = path.rpartition(".")[2]
    is_generic = _GENERIC_PARENT.fullmatch(_fold_header(parent))
    return (
        re.sub(r"_values?$", "", parent)
        if parent and key.casefold() == "value" and not is_generic
        else None
    )


def _is_condition(column: BoundColumn) -> bool:
    quantity = (name := _get_parent_property(column)) and find_quantity(name)
    return bool(quantity and quantity.is_condition)


def _is_verbatim_value(column: BoundColumn) -> bool:
    """Whether `column` quotes, in any unit and wording, the values of another column."""
    return not column.is_declared and bool(
        re.search(f"{_EXTRACTED}values?$", _fold_header(column.header))
    )


def find_passage_column(columns: Sequence[BoundColumn]) -> BoundColumn | None:
    """Return the column that quotes each row's source text."""
    for column in _iter_candidates(columns, "passage"):
        texts = get_nonmissing_texts(column)
        is_citation = _fold_header(column.header) == "source" and not all(
            re.search(r"\b(?:is|are|was|were|has|have|of|with)\b.*\d", text) for text in texts
        )
        word_counts = [len(text.split(maxsplit=_MIN_PASSAGE_WORDS)) for text in texts]
        if texts and median(word_counts) >= _MIN_PASSAGE_WORDS and not is_citation:
            return column
    return None


def find_material_column(columns: Sequence[BoundColumn]) -> BoundColumn | None:
    """Return the column that names each row's material, by its header or its formulas."""
    formulas = (column for column in columns if column.type == "formula")
    return next(_iter_candidates(columns, "material"), None) or next(formulas, None)


def _fold_header(header: str) -> str:
    return re.sub(r"[\W_]+", "", re.sub(r"\s*[(\[].*[)\]]\s*$", "", header)).casefold()


def _iter_candidates(columns: Sequence[BoundColumn], role: str) -> Iterator[BoundColumn]:
    """Yield the columns whose header, or the last key of its JSON path, names `role`."""
    for pattern in _HEADER_PATTERNS[role]:
        yield from (c for c in columns if re.fullmatch(pattern, _fold_header(c.header)))
    for pattern in _HEADER_PATTERNS[role]:
        for column in columns:
            path, _, key = column.header.casefold().rpartition(".")
            parent = path.rpartition(".")[2]
            if path and key == "name" and parent in _PARENT_ROLES:
                key = _PARENT_ROLES[parent]
            if path and re.fullmatch(pattern, _fold_header(key)):
                yield column


def _holds_values(column: BoundColumn) -> bool:
    texts = get_nonmissing_texts(column)
    return sum(bool(re.search(r"\d", text)) for text in texts) > _MIN_VALUE_FRACTION * len(texts)


def _find_unit_column(columns: Sequence[BoundColumn], value: BoundColumn) -> BoundColumn | None:
    """Return the unit column, preferring the one named like `value`: raw with raw."""
    paired = _fold_header(value.header).removesuffix("s").removesuffix("value") + "unit"
    candidates = list(_iter_candidates(columns, "unit"))
    matching = [c for c in candidates if _fold_header(c.header).removesuffix("s") == paired]
    unpaired = [c for c in candidates if "." not in c.header + value.header]
    return next(iter(matching or unpaired), None)
