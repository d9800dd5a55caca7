"""The functions and constants of the rule language.

The names, parameter names and docstrings of registered functions are the documented language:
docs/reference.md is generated from them.
"""

import inspect
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple, get_args

import numpy as np

from curator.chemistry import (
    Formula,
    balance,
    compositions,
    elements,
    format_formula,
    lattices,
    space_groups,
)
from curator.expressions.quantities import (
    ExpressionTypeError,
    Quantity,
    align_units,
    apply_multiplicative,
    raise_to_power,
)
from curator.tables.units import DIMENSIONLESS, Unit, parse_unit

CONSTANTS = {
    "pi": (math.pi, None),
    "k_B": (1.380649e-23, "J/K"),
    "q_e": (1.602176634e-19, "A s"),
    "faraday": (96485.33212, "A s/mol"),
}
_ANION_CHARGES = {"F": -1, "Cl": -1, "Br": -1, "I": -1, "O": -2, "S": -2, "Se": -2, "Te": -2}
_MIN_OXIDE_FRACTION = 0.55  # from this atomic fraction of oxygen on, the I of KIO3 is a cation


class Term(NamedTuple):
    """A literal or a cell to search for in a text."""

    text: str
    kind: str  # "word", "number" or "formula"
    unit: str = ""


@dataclass(frozen=True)
class Function:
    """A function of the rule language. Its annotations select how arguments are evaluated.

    One that takes only `Quantity` and `Unit` gets whole columns. Any other is called once for
    each
    distinct combination of its arguments, and returns None or NaN where it has no answer.
    """

    call: Callable[..., Any]
    unit: str | None = None

    @property
    def parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.call).parameters.values())

    @property
    def return_type(self) -> type:
        """The annotated return type, without `| None`."""
        annotation = self.call.__annotations__["return"]
        return (get_args(annotation) or [annotation])[0]

    @property
    def usage(self) -> str:
        names = (
            parameter.name + "…" * (parameter.kind is parameter.VAR_POSITIONAL)
            for parameter in self.parameters
        )
        return f"{self.call.__name__.rstrip('_')}({', '.join(names)})"

    def get_parameter_types(self, argument_count: int) -> list[type]:
        """Return the annotated type of each argument, repeating that of a variadic parameter."""
        annotations = [parameter.annotation for parameter in self.parameters]
        return (annotations + annotations[-1:] * argument_count)[:argument_count]

    def validate_argument_count(self, argument_count: int) -> None:
        try:
            inspect.signature(self.call).bind(*range(argument_count))
        except TypeError:
            raise ValueError(
                f"That is the wrong number of arguments. Write {self.usage}."
            ) from None


FUNCTIONS: dict[str, Function] = {}


def register(call: Callable[..., Any], unit: str | None = None) -> Callable[..., Any]:
    """Add `call` to FUNCTIONS; `unit` is that of its result, "" if dimensionless."""
    FUNCTIONS[call.__name__.rstrip("_")] = Function(call, unit)
    return call


def register_with_unit(unit: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return lambda call: register(call, unit)


def require_unit(text: str) -> Unit:
    """Parse `text` as a unit, or raise ExpressionTypeError."""
    if (unit := parse_unit(text)) is None:
        raise ExpressionTypeError(f"`{text}` is not a known unit")
    return unit


class Element(str):
    """An element's symbol, written out or held in a column."""


class Property(str):
    """The name of an element property."""


class Missing:
    """An argument of any type, passed as whether it is missing."""


@register
def abs_(x: Quantity) -> Quantity:
    """The absolute value."""
    return x._replace(values=np.abs(x.values))


@register
def sqrt(x: Quantity) -> Quantity:
    """The square root."""
    return raise_to_power(x, Quantity(0.5))


@register
def exp(x: Quantity) -> Quantity:
    """e to the power of a pure number."""
    return Quantity(np.exp(x.to_dimensionless()))


@register
def log(x: Quantity) -> Quantity:
    """The natural logarithm of the number in its declared unit."""
    return Quantity(np.log(x.values))


@register
def log10(x: Quantity) -> Quantity:
    """The decimal logarithm of the number in its declared unit."""
    return Quantity(np.log10(x.values))


@register
def sin(angle: Quantity) -> Quantity:
    """The sine. An angle with no unit is in radians."""
    return Quantity(np.sin(angle.to_dimensionless()))


@register
def cos(angle: Quantity) -> Quantity:
    """The cosine."""
    return Quantity(np.cos(angle.to_dimensionless()))


@register
def tan(angle: Quantity) -> Quantity:
    """The tangent."""
    return Quantity(np.tan(angle.to_dimensionless()))


@register
def radians(degrees: Quantity) -> Quantity:
    """Degrees as radians."""
    is_in_degrees = degrees.unit in (None, DIMENSIONLESS)
    return Quantity(np.radians(degrees.values) if is_in_degrees else degrees.to_dimensionless())


@register
def min_(x: Quantity, y: Quantity, *more: Quantity) -> Quantity:
    """The least of its arguments."""
    return _reduce_quantities(np.minimum, x, y, *more)


@register
def max_(x: Quantity, y: Quantity, *more: Quantity) -> Quantity:
    """The greatest of its arguments."""
    return _reduce_quantities(np.maximum, x, y, *more)


def _reduce_quantities(ufunc: np.ufunc, *quantities: Quantity) -> Quantity:
    operands = align_units(*quantities)
    return Quantity(reduce(ufunc, (operand.values for operand in operands)), operands[0].unit)


@register
def round_(x: Quantity, decimals: Quantity = Quantity(0.0)) -> Quantity:  # noqa: B008
    """Rounded to a whole number, or to so many decimals."""
    return x._replace(values=np.round(x.values * 10.0**decimals.values) / 10.0**decimals.values)


@register
def floor(x: Quantity) -> Quantity:
    """Rounded down."""
    return x._replace(values=np.floor(x.values))


@register
def exact(x: Quantity) -> Quantity:
    """A count or the like, which `==` does not take for a rounded number: 4 is not 3.5 to 4.5."""
    return x


@register
def quantity(x: Quantity, unit: Unit) -> Quantity:
    """A number with a unit: `quantity(1.4, 'Å')`."""
    if x.unit in (None, DIMENSIONLESS):
        return Quantity(x.values, unit)
    return apply_multiplicative(operator.mul, x, Quantity(1.0, unit))


@register
def in_unit(x: Quantity, unit: Unit) -> Quantity:
    """The bare number in that unit: `in_unit(T, 'K')`."""
    return Quantity(x.convert_to(unit))


@register
def missing(value: Missing) -> bool:
    """Whether a cell is empty, or its column absent."""
    return bool(value)


@register
def default(x: Quantity, otherwise: Quantity, *more: Quantity) -> Quantity:
    """The first of these numbers or texts that is not missing. Their columns may be absent."""
    first, *fallbacks = align_units(x, otherwise, *more)
    for other in fallbacks:
        first = first._replace(values=np.where(np.isnan(first.values), other.values, first.values))
    return first


@register
def mentions(text: str, word: Term, *more: Term) -> bool:
    """Whether the text holds any of these: a word in any letter case, a number by its value in any
    unit, or a cell of a formula column by its composition."""
    return any(_contains_term(text, term) for term in (word, *more))


def _contains_term(text: str, term: Term) -> bool:
    if term.kind == "word":
        return term.text.casefold() in text.casefold()
    from curator.passages.search import contains_material, contains_value

    return (
        contains_value(text, term.text, term.unit)
        if term.kind == "number"
        else contains_material(text, term.text)
    )


@register
def converted(x: float, unit: str, to: str) -> float | None:
    """The bare number, from a unit in another column: `converted(value, unit, 'MPa')`."""
    target_unit = require_unit(to)
    source_unit = parse_unit(unit, target_unit)
    if source_unit and source_unit.is_convertible_to(target_unit):
        return source_unit.convert(x, target_unit)
    return None


@register
def contains(formula: Formula, element: Element, *more: Element) -> bool:
    """Whether the formula holds any of these elements."""
    return any(formula.summed().get(symbol) for symbol in (element, *more))


@register
def amount(formula: Formula, element: Element, *more: Element) -> float | None:
    """The amount of these elements, as written."""
    composition = formula.composition
    return sum(composition.get(symbol, 0) for symbol in {element, *more}) if composition else None


@register_with_unit("")
def fraction(formula: Formula, element: Element) -> float | None:
    """The element's share of the atoms."""
    fractions = compositions.compute_atomic_fractions(formula.composition or {})
    return fractions.get(element, 0) if fractions else None


@register_with_unit("")
def mass_fraction(formula: Formula, element: Element) -> float | None:
    """The element's share of the mass."""
    composition = formula.composition
    return compositions.compute_mass_fractions(composition).get(element, 0) if composition else None


@register
def atom_count(formula: Formula) -> float | None:
    """The atoms in the formula as written."""
    return compositions.count_atoms(formula.composition) if formula.composition else None


@register
def element_count(formula: Formula) -> float:
    """How many different elements it holds."""
    return len(formula.summed())


@register_with_unit("g/mol")
def molar_mass(formula: Formula) -> float | None:
    """The molar mass, in g/mol. A mole is a number, so `Z * molar_mass(f) / V` is a density."""
    return compositions.compute_molar_mass(formula.composition) if formula.composition else None


@register
def element_property(formula: Formula, name: Property) -> float | None:
    """An element's property, such as `'electronegativity'`; for a compound, the atoms' mean."""
    weights = compositions.compute_atomic_fractions(formula.composition or {})
    terms = (
        weight * elements.get_element_property(symbol, name) for symbol, weight in weights.items()
    )
    return sum(terms) if weights else None


@register_with_unit("Å")
def shannon_radius(element: Element, charge: float, coordination: float = 6) -> float:
    """Shannon's effective ionic radius, in Å."""
    return elements.get_shannon_radius(element, charge, coordination)


@register_with_unit("Å")
def anion_radius(formula: Formula) -> float | None:
    """Shannon's radius of the anion, in Å; for mixed halides, the mean. Other mixtures of anions
    are not evaluated."""
    weights = compositions.compute_atomic_fractions(formula.composition or {})
    if weights.get("O", 0) >= _MIN_OXIDE_FRACTION:
        return elements.get_shannon_radius("O", -2, 6)
    anions = {symbol: weight for symbol, weight in weights.items() if symbol in _ANION_CHARGES}
    is_halide = all(_ANION_CHARGES[symbol] == -1 for symbol in anions)
    # In a halide, nitrogen and hydrogen belong to a cation such as methylammonium.
    if not anions or (not is_halide and (len(anions) > 1 or "N" in weights or "H" in weights)):
        return None
    return sum(
        weight * elements.get_shannon_radius(symbol, _ANION_CHARGES[symbol], 6)
        for symbol, weight in anions.items()
    ) / sum(anions.values())


@register
def ion_charge(element: Element) -> float | None:
    """The charge of a cation that has only one: 1 for Li, 2 for Zn, 3 for Al."""
    low, high = balance.CATIONS.get(element, (0, 1))
    return low if low == high else None


@register
def charge_imbalance(formula: Formula) -> float | None:
    """The share of charge that no usual valences cancel: 0 when neutral. Alloys are not
    evaluated."""
    return balance.compute_charge_imbalance(formula.composition) if formula.composition else None


@register
def scaled(formula: Formula, factor: float) -> Formula | None:
    """The formula with every amount multiplied."""
    composition = compositions.scale_composition(formula.composition or {}, factor)
    return _build_formula(composition) if factor > 0 else None


@register
def normalised(formula: Formula) -> Formula | None:
    """The formula scaled to one atom in all."""
    return _build_formula(compositions.compute_atomic_fractions(formula.composition or {}))


def _build_formula(composition: dict[str, float]) -> Formula | None:
    return Formula(format_formula(composition), composition) if composition else None


@register
def composition_difference(formula: Formula, other: Formula) -> float | None:
    """The largest gap in one element's amount, as a share of the larger: 0 when they are equal."""
    if formula.composition and other.composition:
        return compositions.compute_composition_difference(formula.composition, other.composition)
    return None


@register
def space_group_number(space_group: str) -> float | None:
    """The number of a Hermann-Mauguin symbol, in any setting."""
    return space_groups.parse_space_group_number(space_group)


@register
def crystal_system(space_group: str) -> str | None:
    """`"cubic"`, `"hexagonal"`, `"trigonal"` and so on, from a symbol, a number or such a name."""
    name = space_group.strip().lower().replace("rhombohedral", "trigonal")
    if name in space_groups.CRYSTAL_SYSTEMS:
        return name
    return space_groups.get_crystal_system(space_groups.parse_space_group_number(space_group) or 0)


@register
def cell_fits(
    space_group: str, a: float, b: float, c: float, alpha: float, beta: float, gamma: float
) -> bool | None:
    """Whether a cell (angles in degrees) has the group's symmetry, in any setting or centring."""
    system = crystal_system(space_group)
    return lattices.has_symmetry((a, b, c), (alpha, beta, gamma), system) if system else None
