"""The fields that every kind of rule shares, and the field types of the rule language.

Validation, the JSON Schema and the reference page are all generated from the models' fields.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    PrivateAttr,
    WithJsonSchema,
)

from curator.errors import RuleError

_MAX_DECADES = 300  # keeps 10**decades within the float range

OnFail = Literal["reject", "flag", "blank", "repair"]


class SourceLocation(NamedTuple):
    """The file and line of a declaration."""

    file: str = "rules"
    line: int | None = None
    is_pack: bool = False

    def build_error(self, problem: str, remedy: str = "") -> RuleError:
        return RuleError(problem, remedy, self.file, self.line)


class ConfigModel(BaseModel):
    """A mapping in a rule file."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
    _location: SourceLocation = PrivateAttr(SourceLocation())

    @property
    def location(self) -> SourceLocation:
        return self._location


@dataclass(frozen=True)
class Tolerance:
    """The sum of an absolute difference, a relative difference and a ratio in decades."""

    absolute: float = 0.0
    relative: float = 0.0
    decades: float = 0.0

    @classmethod
    def parse(cls, text: object) -> Tolerance:
        sums = dict.fromkeys(("", "%", "decade"), 0.0)
        for term in re.split(r"(?<![\d.][eE])\+", str(text)):
            match = re.fullmatch(
                r"\s*((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(|%|decades?)\s*", term
            )
            if not match:
                raise ValueError(
                    f"`{text}` is not a tolerance. Write one like 0.01, 5%, 0.01 + 5% or 1 decade."
                )
            sums[match[2].removesuffix("s")] += float(match[1])
        return cls(sums[""], sums["%"] / 100, sums["decade"])

    def __str__(self) -> str:
        terms = ((self.absolute, ""), (self.relative * 100, "%"), (self.decades, " decade"))
        return " + ".join(f"{size:g}{sign}" for size, sign in terms if size)

    def compute_allowance(self, value: np.ndarray, reference: np.ndarray) -> np.ndarray | float:
        """Return the maximum allowed absolute difference between `value` and `reference`."""
        allowed = (
            self.absolute + self.relative * np.abs(reference) if self.relative else self.absolute
        )
        if self.decades:
            smaller = np.minimum(np.abs(value), np.abs(reference))
            allowed = allowed + smaller * (10 ** min(self.decades, _MAX_DECADES) - 1)
        return allowed


_SCALAR_SCHEMA = {"type": ["string", "number", "boolean"]}
ToleranceText = Annotated[
    Tolerance, PlainValidator(Tolerance.parse), WithJsonSchema({"type": ["string", "number"]})
]
ScalarText = Annotated[str, WithJsonSchema(_SCALAR_SCHEMA)]
ScalarTextList = Annotated[
    list[str],
    BeforeValidator(lambda value: value if isinstance(value, list | dict) else [value]),
    WithJsonSchema({"anyOf": [_SCALAR_SCHEMA, {"type": "array", "items": _SCALAR_SCHEMA}]}),
]


def declare_on_fail(default: OnFail) -> Any:
    return Field(default, description="The action for a row that fails.")


class RuleSpec(ConfigModel):
    """The fields of an entry under `rules`, and the columns that they name."""

    key: ClassVar[str]  # the parameter that marks an entry as this kind
    is_statistical: ClassVar[bool] = False  # skipped by `curator check` and `--rules-only`

    name: ScalarText = Field(
        description="Names the rule in findings. A later rule of this name replaces it."
    )
    why: str | None = Field(None, description="The reason that it holds, shown with its findings.")
    on_fail: OnFail = declare_on_fail("flag")

    def get_required_columns(self) -> Sequence[str]:
        """Return the names of the columns without which the rule is skipped."""
        raise NotImplementedError

    def get_interdependent_columns(self) -> Sequence[str]:
        """Return the names of columns of which any one can be computed from the others."""
        return ()
