"""The candidates of a screening, and the source of each of their descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curator.discover.messages import format_names
from curator.discover.screening.descriptor_surrogates import (
    CompoundFeatures,
    ExactSurrogate,
    RidgeSurrogate,
    Surrogates,
    find_exact_surrogate,
)
from curator.discover.screening.library import Compounds, Library, enumerate_library, read_library
from curator.discover.screening.template import Sites, Template
from curator.discover.screening.training_set import TrainingSet
from curator.errors import InputError
from curator.learn.features.columns import get_column_numbers, get_column_text, is_numeric
from curator.learn.features.encodings import Compositions, factorize_rows
from curator.learn.features.feature_matrix import FeatureSpec, apply_feature_spec
from curator.learn.features.units import convert_candidate_units
from curator.learn.selection.splits import Split
from curator.source import Source

MISSING_COLUMNS_REMEDY = "Add the columns, or a formula to both tables."


@dataclass(frozen=True)
class DescriptorSources:
    """Where the candidates' descriptors come from: their table, a surrogate or the encoding."""

    training: TrainingSet
    provided: pd.DataFrame  # from the candidates' table, for all of its rows
    surrogates: Surrogates
    training_symbols: list[str]
    site_count: int

    def compute_descriptors(self, library: Library, block: slice) -> tuple[np.ndarray, np.ndarray]:
        """Return a block's descriptors, and which compounds have an element unseen in training."""
        indices, names = library.indices[block], self.training.values.columns
        columns = {name: self.provided[name].to_numpy()[indices] for name in self.provided}
        has_unseen_element = np.zeros(len(indices), bool)
        if library.compounds and self.training_symbols:
            compounds, symbols = library.compounds.take(block), self.training_symbols
            features = CompoundFeatures(
                compounds, symbols, compounds.elements[:, : self.site_count]
            )
            columns |= {name: model.predict(features) for name, model in self.surrogates.items()}
            encoding = self.training.features.spec.encoding
            basis = "moments" if encoding == "moments" else "statistics"
            for name in names.difference(list(columns)):
                values = features["fractions" if name in symbols else basis][name].to_numpy()
                columns[name] = (
                    np.sign(values) if name in symbols and encoding == "onehot" else values
                )
            has_unseen_element = compounds.contains_any(set(compounds.symbols).difference(symbols))
        return np.array([columns[name] for name in names]).T, has_unseen_element


class Candidates:
    """A template or a table of candidates, with the training table `source`."""

    def __init__(self, source: Source, template: Template | None, table: Source | None) -> None:
        self.source, self.template, self.table = source, template, table
        self.site_names = list(template.sites) if template else []
        self.has_formulas = bool(source.formula and (template or (table and table.formula)))
        if self.has_formulas and (header := source.formula):
            self._compositions = Compositions.from_texts(
                get_column_text(source, header), source.aliases, header
            )

    def find_available_columns(self, headers: Sequence[str]) -> list[str]:
        """Return the `headers` that the candidates provide or that follow from a formula."""
        features = self._build_features(self.source.frame.index)

        def is_computable(header: str) -> bool:
            if not (features and is_numeric(self.source, header)):
                return False
            column = get_column_numbers(self.source, header)
            return find_exact_surrogate(column, features, self.site_names) is not None

        return [header for header in headers if self._has_column(header) or is_computable(header)]

    def build_library(
        self,
        training: TrainingSet,
        splits: list[Split],
        sites: Sites,
        estimate: bool,
        charge_neutral: bool,
    ) -> tuple[Library, DescriptorSources, list[str]]:
        """Return the new, distinct candidates, the sources of their descriptors, and notes."""
        features = self._build_features(training.values.index)
        symbols, notes = features.training_symbols if features else [], []
        if self.table is not None:
            library = read_library(self.table, dict(self.source.aliases or {}))
        else:
            assert self.template and features and features.occupants is not None
            elements, note = self.template.resolve_site_elements(sites, symbols, features.occupants)
            library, notes = enumerate_library(self.template, elements, symbols), [note]
        surrogates = self._fit_surrogates(training, features, splits, estimate)
        provided = self._read_descriptors(training)
        library = library.drop_rows(self._is_measured(library, training, provided), "already known")
        if charge_neutral:
            if not library.compounds:
                raise InputError(
                    "`charge_neutral=True` needs the candidates' formulas.", "Add them."
                )
            library = library.drop_rows(
                ~library.compounds.is_charge_neutral(), "not charge-neutral"
            )
        depends_on_sites = any(
            isinstance(model, ExactSurrogate) and model.basis == "sites"
            for model in surrogates.values()
        )
        if self.template and library.compounds and not depends_on_sites:
            is_duplicate = pd.Series(library.compounds.compute_hashes()).duplicated().to_numpy()
            library = library.drop_rows(is_duplicate, "the same composition on other sites")
        sources = DescriptorSources(training, provided, surrogates, symbols, len(self.site_names))
        return library, sources, notes

    def _has_column(self, header: str) -> bool:
        table = self.table
        return bool(table and header in table.frame and table.frame[[header]].count().any())

    def _build_features(self, rows: pd.Index) -> CompoundFeatures | None:
        """Build features of these training rows, over only the elements that they contain."""
        if not self.has_formulas:
            return None
        source, compositions = self.source, self._compositions
        used_codes, codes = np.unique(
            compositions.codes[source.frame.index.get_indexer(rows)], return_inverse=True
        )
        is_present = compositions.amounts[used_codes].any(axis=0)
        if not is_present.any():
            raise InputError(f"No formula of `{source.formula}` can be read.", "", source.name)
        subset = Compositions(
            [compositions.formulas[code] for code in used_codes],
            codes,
            np.compress(is_present, compositions.symbols).tolist(),
            compositions.amounts[np.ix_(used_codes, is_present)],
        )
        occupants = self.template.find_occupants(subset) if self.template else None
        return CompoundFeatures(Compounds.from_compositions(subset), subset.symbols, occupants)

    def _fit_surrogates(
        self,
        training: TrainingSet,
        features: CompoundFeatures | None,
        splits: list[Split],
        estimate: bool,
    ) -> Surrogates:
        """Fit a surrogate for each column descriptor that the candidates do not provide."""
        headers = training.header_by_descriptor
        required = [name for name, header in headers.items() if not self._has_column(header)]
        if not features:
            if missing := required or training.values.columns.difference(list(headers)).tolist():
                problem = f"The candidates have no {format_names(missing)} and no formulas."
                raise InputError(problem, MISSING_COLUMNS_REMEDY)
            return {}
        surrogates: Surrogates = {}
        for name in required:
            column = training.values[name].to_numpy()
            exact = find_exact_surrogate(column, features, self.site_names)
            surrogates[name] = exact or RidgeSurrogate(column, features, splits)
        scores = {
            name: f"{model.r2:.2f}"
            for name, model in surrogates.items()
            if isinstance(model, RidgeSurrogate)
        }
        if scores and not estimate:
            raise InputError(
                f"{format_names(scores, None)} cannot be computed for a virtual compound.",
                "Give `estimate=True` to estimate from the formula (held-out R²: "
                f"{', '.join(scores.values())}), supply the values with `candidates=`, or choose "
                "other descriptors with `features=`.",
            )
        return surrogates

    def _read_descriptors(self, training: TrainingSet) -> pd.DataFrame:
        """Return the descriptors that the candidates' table provides."""
        if self.table is None:
            return pd.DataFrame()
        spec = training.features.spec
        provided_spec = FeatureSpec(
            numbers=list(filter(self._has_column, spec.numbers)),
            categories={h: values for h, values in spec.categories.items() if self._has_column(h)},
        )
        units = {header: (spec.units or {}).get(header, "") for header in provided_spec.numbers}
        frame = apply_feature_spec(convert_candidate_units(self.table, units), provided_spec).frame
        frame = frame.rename(
            columns=lambda h: f"{h} (column)" if f"{h} (column)" in training.values else h
        )
        return frame[frame.columns.intersection(list(training.header_by_descriptor))]

    def _is_measured(
        self, library: Library, training: TrainingSet, provided: pd.DataFrame
    ) -> np.ndarray:
        """Match candidates to measured rows by composition or, without formulas, by descriptors."""
        if library.compounds and self.has_formulas:
            has_target = self.source.frame[training.targets.columns].notna().any(axis=1).to_numpy()
            measured = Compounds.from_compositions(self._compositions).compute_hashes()[has_target]
            return np.isin(library.compounds.compute_hashes(), measured)
        rows = np.vstack([training.values[provided.columns], provided.iloc[library.indices]])
        measured, keys = np.split(factorize_rows(rows), [len(training.values)])
        return np.isin(keys, measured)
