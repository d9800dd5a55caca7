"""The model of an entry under `columns`, and the intervals that it declares."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PlainValidator, WithJsonSchema, field_validator, model_validator

from curator._utils.masks import find_block_indices, find_true_indices
from curator.config.rule_spec import (
    ConfigModel,
    OnFail,
    ScalarText,
    ScalarTextList,
    declare_on_fail,
)
from curator.errors import suggest_nearest_choice
from curator.tables.cell_parser import parse_number
from curator.tables.units import Unit, parse_unit


@dataclass(frozen=True)
class Interval:
    """A range of real numbers whose ends are each open or closed."""

    low: float = -np.inf
    high: float = np.inf
    is_low_open: bool = False
    is_high_open: bool = False

    @classmethod
    def parse(cls, value: Any) -> Interval:
        """Parse `"[0, 1)"`, or a two-item list in which None is an unbounded end."""
        if isinstance(value, list | tuple):
            bounds = [
                open_end if end is None else end
                for end, open_end in zip(value, ("-inf", "inf"), strict=False)
            ]
            value = f"[{', '.join(map(str, bounds + list(value[2:])))}]"
        text = str(value).strip().replace("−", "-").replace("∞", "inf").replace(".inf", "inf")
        match = re.fullmatch(r"([\[(])([^,]+),([^,]+)([\])])", text)
        try:
            low, high = map(float, match.group(2, 3) if match else ())
        except ValueError:
            raise ValueError(
                f'`{value}` is not a range. Write one like "[0, 1]" or "(0, inf)".'
            ) from None
        if not low <= high:
            raise ValueError(f"The range {value} is empty. Put the lower end first.")
        return cls(low, high, text[0] == "(", text[-1] == ")")

    def __str__(self) -> str:
        return f"{'[('[self.is_low_open]}{self.low:.12g}, {self.high:.12g}{'])'[self.is_high_open]}"

    def convert_unit(self, unit: Unit | None, target_unit: Unit | None) -> Interval:
        """Return the interval converted from `unit` to `target_unit`, if both are given."""
        if unit is None or target_unit is None or unit == target_unit:
            return self
        # Rounded, so that a cell exactly on the bound stays on it.
        low, high = (
            float(f"{end:.12g}")
            for end in unit.convert(np.array([self.low, self.high]), target_unit)
        )
        return Interval(low, high, self.is_low_open, self.is_high_open)

    def overlaps(self, low: float | None, high: float | None) -> bool:
        """Return whether any value from `low` to `high` is in range. None is an unbounded end."""
        is_above = low is not None and (low >= self.high if self.is_high_open else low > self.high)
        is_below = high is not None and (high <= self.low if self.is_low_open else high < self.low)
        return not (is_above or is_below)

    def contains(self, values: np.ndarray) -> np.ndarray:
        """Return the mask of `values` in range. Infinities and NaN are never in range."""
        is_inside = (
            values > self.low if self.is_low_open or self.low == -np.inf else values >= self.low
        )
        is_inside &= (
            values < self.high if self.is_high_open or self.high == np.inf else values <= self.high
        )
        return is_inside

    def find_outside_indices(self, values: np.ndarray) -> np.ndarray:
        """Return the indices at which `contains` is false."""
        if self.low != 0 or self.is_low_open:
            return find_block_indices(lambda block: ~self.contains(block), values)
        # As unsigned integers, negative floats and NaN lie above all others: one pass will do.
        high = np.abs(self.high, dtype=float).view(np.uint64)
        candidates = find_true_indices(values.view(np.uint64) >= high)
        return candidates[~self.contains(values[candidates])]


def parse_declared_unit(text: Any) -> Unit:
    if (unit := parse_unit(str(text))) is None:
        raise ValueError(f"`{text}` is not a known unit. Write one like eV, S/cm or W/(m K).")
    return unit


IDENTIFIER_TYPES = ("cas", "doi", "inchikey", "database_id")
ColumnType = Literal[
    "float", "int", "text", "category", "bool", "formula", "cas", "doi", "inchikey", "database_id"
]
_BOUNDS_SCHEMA = {"type": "array", "minItems": 2, "maxItems": 2}
Range = Annotated[
    Interval,
    PlainValidator(Interval.parse),
    WithJsonSchema({"anyOf": [{"type": "string"}, _BOUNDS_SCHEMA]}),
]
UnitText = Annotated[
    Unit, PlainValidator(parse_declared_unit), WithJsonSchema({"type": ["string", "number"]})
]

_NUMERIC_TYPES = ("float", "int")
_TYPES_BY_KEY = {
    **dict.fromkeys(("range", "unit", "unit_from", "limits", "notation"), _NUMERIC_TYPES),
    **dict.fromkeys(("values", "synonyms"), ("category",)),
    "on_refusal": ("formula",),
    "pattern": ("text",),
}


class ColumnSpec(ConfigModel):
    """The constraints on the cells of one column."""

    type: ColumnType | None = Field(
        None,
        description=("The cell type. By default it is inferred from the other keys or the data."),
    )
    quantity: str | None = Field(
        None,
        description=(
            "A key of the quantity catalog, which gives `unit` and `range` unless they are set,"
            " and adds its names to `from`."
        ),
    )
    from_: ScalarTextList = Field(
        [], alias="from", description="Other headers that mean this column."
    )
    required: bool = Field(True, description="Whether the table must have the column.")
    nullable: bool = Field(True, description="Whether a cell may be empty.")
    missing: ScalarTextList = Field(
        [], description="Texts or numbers that denote a missing value. They are blanked."
    )
    range: Range | None = Field(
        None, description='The values allowed, in `unit`: `"[0, 1]"`, `"(0, inf)"`.'
    )
    unit: UnitText | None = Field(
        None, description="The unit of `range`, of tolerances and of the column in expressions."
    )
    unit_from: ScalarTextList = Field(
        [], description="The column that gives each cell's unit; of several, the first that exists."
    )
    assume_unit: bool = Field(
        True,
        description=(
            "Whether a column with no unit of its own is assumed to be in `unit`. If not, the rules"
            " that depend on its unit are skipped until `--unit` gives it."
        ),
    )
    limits: Literal["fail", "keep"] = Field(
        "fail",
        description="With `keep`, a bound or range is moved to `<header>_min` and `<header>_max`.",
    )
    notation: Literal["number", "charge"] = Field(
        "number",
        description=(
            "With `charge`, `3+`, `2-` and `IV` are numbers, and a mixed valence such as `3+/4+`"
            " is a range."
        ),
    )
    values: ScalarTextList | None = Field(None, description="The categories allowed.")
    pattern: re.Pattern[str] | None = Field(
        None, description="A regular expression that the whole text of each cell must match."
    )
    synonyms: dict[str, ScalarText] = Field(
        {}, description="Spellings to replace, each with its category."
    )
    on_fail: OnFail = declare_on_fail("reject")
    on_refusal: dict[str, OnFail] = Field(
        {}, description="An `on_fail` for each reason that a formula is refused."
    )
    source: str | None = Field(None, description="Where the values come from.")
    description: str | None = Field(None, description="What the column means.")

    @field_validator("on_refusal")
    @classmethod
    def _validate_refusal_reasons(cls, actions: dict[str, OnFail]) -> dict[str, OnFail]:
        from curator.chemistry import REASONS

        for reason in actions.keys() - set(REASONS):
            raise ValueError(
                f"`{reason}` is no reason for a refusal. {suggest_nearest_choice(reason, REASONS)}"
            )
        return actions

    @model_validator(mode="after")
    def _validate_keys_against_type(self) -> Self:
        for key, types in _TYPES_BY_KEY.items():
            if key not in self.model_fields_set or getattr(self, key) is None:
                continue
            self.type = self.type or types[0]  # type: ignore[assignment]
            if self.type not in types:
                raise ValueError(
                    f"`{key}` does not apply to type {self.type}. Use type {types[0]}."
                )
        for category in self.synonyms.values():
            if self.values is not None and category not in self.values:
                raise ValueError(
                    f"The synonym's `{category}` is not in `values`."
                    f" {suggest_nearest_choice(category, self.values)}"
                )
        return self

    @property
    def has_text_format(self) -> bool:
        """Whether an identifier type or `pattern` constrains the text of the cells."""
        return self.type in IDENTIFIER_TYPES or self.pattern is not None

    @property
    def missing_numbers(self) -> list[float]:
        return [cell.value for cell in map(parse_number, self.missing) if cell.kind == "number"]

    def convert_range(self, unit: Unit | None) -> Interval:
        return (self.range or Interval()).convert_unit(self.unit, unit)

    def inherit_from(self, base: ColumnSpec) -> ColumnSpec:
        """Return a copy whose unset keys are inherited from `base`, an earlier declaration."""
        column_type = self.type or base.type
        inherited = {
            key: getattr(base, key)
            for key in base.model_fields_set - self.model_fields_set
            if column_type in _TYPES_BY_KEY.get(key, [column_type])
        }
        if "range" in inherited and self.unit and base.unit:
            inherited["range"] = (
                base.convert_range(self.unit) if self.unit.is_convertible_to(base.unit) else None
            )
        if self.unit and not self.location.is_pack:
            inherited.pop("assume_unit", None)
        spellings = list(dict.fromkeys([*self.from_, *base.from_]))
        return self.model_copy(update=inherited | {"type": column_type, "from_": spellings})
