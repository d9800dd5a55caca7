"""Assembly of formulas, structures and other columns into one feature matrix."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from curator._utils.text import format_count
from curator.chemistry.mixtures import Mixture
from curator.errors import InputError
from curator.learn.features.columns import (
    find_unparsed_cells,
    get_column_labels,
    get_column_numbers,
    get_column_text,
    has_ambiguous_decimal_mark,
    select_columns,
)
from curator.learn.features.encodings import Compositions, describe_unknown_properties, get_encoding
from curator.learn.features.units import get_column_unit
from curator.source import Source, append_composition


@dataclass(frozen=True)
class FeatureSpec:
    """The columns and options that reproduce a feature matrix from another table."""

    formula: str | None = None
    structure: str | None = None
    encoding: str = "mendeleev"
    fractions: bool = False
    covariances: bool = False
    volume_per_atom: float | None = None
    numbers: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    elements: list[str] | None = None  # set from the first table that is encoded
    units: dict[str, str] | None = None  # of `numbers`, "" if unknown; None in format 1
    mixture: dict[str, Any] | None = None  # the fields of the Mixture that gave `formula`

    @property
    def headers(self) -> list[str]:
        materials = [header for header in (self.formula, self.structure) if header]
        return [*materials, *self.numbers, *self.categories]


@dataclass(frozen=True)
class FeatureMatrix:
    frame: pd.DataFrame
    """Unscaled floats, NaN where unknown, indexed like the source without `excluded_rows`."""
    spec: FeatureSpec
    excluded_rows: dict[int, str]
    """The reason for each row that has no features."""
    notes: list[str]
    compositions: Compositions | None
    """The compositions of all source rows, including the excluded ones."""
    warnings: list[str] = field(default_factory=list)

    @property
    def element_column_count(self) -> int:
        """The number of leading per-element columns, which share a scale."""
        spec = self.spec
        per_element = not spec.structure and get_encoding(spec.encoding).per_element
        return len(spec.elements or ()) if per_element else 0

    @property
    def descriptor_count(self) -> int:
        """The number of columns that are computed from the per-element columns and follow them."""
        plain_count = len(self.spec.numbers) + sum(map(len, self.spec.categories.values()))
        element_count = self.element_column_count
        return element_count and self.frame.shape[1] - element_count - plain_count


def build_features(
    source: Source,
    *,
    exclude: Sequence[str | None] = (),
    formula: str | None = None,
    features: str | Sequence[str] | None = None,
    encoding: str | None = None,
    fractions: bool = False,
    structure: str | None = None,
    covariances: bool = False,
    volume_per_atom: float | None = None,
    default_encoding: str | None = None,
    targets: Sequence[pd.Series] = (),
) -> FeatureMatrix:
    """Build features from the named columns, or else from the formula and all usable columns.

    `exclude` holds the headers of the targets and the group. `features="all"` stands for every
    usable column but the formula. Without `encoding`, formulas become `default_encoding` of
    fractions, or else `mendeleev`. Unnamed columns that give away one of `targets` are omitted.
    """
    formula, structure = (name and source.resolve_header(name) for name in (formula, structure))
    if encoding and not structure:
        formula = formula or source.formula
        if not formula:
            problem = "No column of formulas was recognised."
            raise InputError(problem, "Name it with `formula=`.", source.name)
    elif not (formula or features or structure):
        formula, features = None if source.formula in exclude else source.formula, "all"
    if default_encoding and not (encoding or structure):
        encoding, fractions = default_encoding, True
    fractions = fractions or encoding == "descriptors"
    encoding = encoding or ("moments" if structure else "mendeleev")
    _check_options(encoding, structure, covariances, volume_per_atom)
    selection = select_columns(source, features or (), exclude, [formula, structure], targets)
    formula = formula or selection.formula
    spec = FeatureSpec(
        formula,
        structure,
        encoding,
        fractions,
        covariances,
        volume_per_atom,
        selection.numbers,
        selection.categories,
        dict(source.aliases or {}),
        units={header: str(get_column_unit(source, header) or "") for header in selection.numbers},
        mixture=asdict(source.mixture) if source.mixture and formula == source.formula else None,
    )
    if formula in exclude and formula:
        raise InputError(f"`{formula}` cannot be both predicted and a feature.", "", source.name)
    if not spec.headers:
        problem = " ".join(["No column can serve as a feature.", *selection.notes])
        raise InputError(problem, "Name some with `formula=` or `features=`.", source.name)
    matrix = apply_feature_spec(source, spec)
    if matrix.frame.empty:
        first_reason = next(iter(matrix.excluded_rows.values()), "")
        problem = f"No row of `{spec.headers[0]}` can be used. {first_reason}"
        raise InputError(problem, "Check that this is the right column.", source.name)
    return replace(matrix, notes=selection.notes + matrix.notes, warnings=selection.warnings)


def derive_formula(source: Source, spec: FeatureSpec) -> tuple[Source, FeatureSpec]:
    """Add the formula of `spec.mixture` to `source`, if it has all columns of the mixture."""
    headers = {header.strip() for header in source.table.headers}
    if not spec.mixture or not headers >= {header.strip() for header in spec.mixture["headers"]}:
        return source, spec
    source = source if source.mixture else append_composition(source, Mixture(**spec.mixture))
    return source, replace(spec, formula=source.formula)


def apply_feature_spec(source: Source, spec: FeatureSpec) -> FeatureMatrix:
    """Build the features that `spec` describes for the rows of `source`."""
    blocks, reasons, notes, compositions = [], {}, [], None
    if spec.structure:
        from curator.learn.features.structure import describe_structures

        structures = describe_structures(
            get_column_text(source, spec.structure).tolist(),
            directory=source.directory,
            covariances=spec.covariances,
            volume=spec.volume_per_atom,
        )
        blocks, reasons = [structures.features], structures.reasons
        compositions = Compositions.from_texts(structures.formulas)
    elif spec.formula:
        texts = get_column_text(source, spec.formula)
        compositions = Compositions.from_texts(texts, spec.aliases, spec.formula)
        reasons = compositions.get_rejections()
        notes = [
            compositions.describe_assumptions(),
            describe_unknown_properties(spec.encoding, compositions.symbols),
        ]
    if compositions and spec.elements is None:
        spec = replace(spec, elements=compositions.symbols)
    if compositions and not spec.structure:
        distinct = get_encoding(spec.encoding).encode_compositions(
            compositions, spec.elements or (), spec.fractions, spec.covariances
        )
        blocks = [distinct.take(compositions.codes)]
    blocks.append(
        _encode_plain_columns(source, spec, [name for block in blocks for name in block.columns])
    )
    notes += [_describe_unparsed_cells(source, header) for header in spec.numbers]
    row_numbers = source.frame.index
    frame = pd.concat([block.set_axis(row_numbers) for block in blocks], axis=1)
    excluded_rows = {int(row_numbers[index]): reason for index, reason in reasons.items()}
    frame = frame.drop(index=list(excluded_rows)) if excluded_rows else frame
    return FeatureMatrix(frame, spec, excluded_rows, list(filter(None, notes)), compositions)


def _describe_unparsed_cells(source: Source, header: str) -> str:
    if (cells := find_unparsed_cells(source, header)).empty:
        return ""
    remedy = " Say what its mark means with --decimal point or --decimal comma."
    remedy = remedy if has_ambiguous_decimal_mark(cells) else ""
    return (
        f"Not numbers, so taken as missing: {format_count(len(cells), 'cell')} of `{header}`, "
        f"such as `{cells.iloc[0]}` in row {cells.index[0]}.{remedy}"
    )


def _encode_plain_columns(
    source: Source, spec: FeatureSpec, reserved_names: list[str]
) -> pd.DataFrame:
    """Copy numeric columns and one-hot encode categorical ones, avoiding `reserved_names`."""
    columns = {
        f"{header} (column)" if header in reserved_names else header: get_column_numbers(
            source, header
        )
        for header in spec.numbers
    }
    for header, values in spec.categories.items():
        labels = get_column_labels(source, header)
        columns |= {f"{header} = {value}": (labels == value).astype(float) for value in values}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(source.frame)))


def _check_options(
    encoding: str, structure: str | None, covariances: bool, volume_per_atom: float | None
) -> None:
    get_encoding(encoding)
    if encoding != "moments" and (structure or covariances):
        parameter = "`structure=`" if structure else "`covariances=True`"
        raise InputError(f"{parameter} does not go with `{encoding}`.", 'Use `encoding="moments"`.')
    if volume_per_atom is not None and not structure:
        raise InputError("`volume_per_atom=` scales structures.", "Name them with `structure=`.")
