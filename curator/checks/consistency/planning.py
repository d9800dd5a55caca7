"""Selects the consistency checks that a table's columns allow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from curator.checks.base import Check, FittedCheck, RowCheck
from curator.checks.consistency.atoms import fit_atom_relations
from curator.checks.consistency.charges import fit_balance_relations, fit_charge_relations
from curator.checks.consistency.columns import (
    FormulaColumn,
    SubstanceColumns,
    find_substance_columns,
)
from curator.checks.consistency.conflicts import ConflictCheck
from curator.checks.consistency.elements import fit_reference_relations
from curator.checks.consistency.faults import RelationsCheck, take_evenly
from curator.checks.consistency.gibbs_energies import fit_gibbs_relations
from curator.checks.consistency.group_sums import FRACTION_HEADER, GroupSumCheck
from curator.checks.consistency.masses import fit_mass_relations
from curator.checks.consistency.names import fit_name_relations
from curator.checks.consistency.row_sums import fit_sum_relations
from curator.checks.consistency.unit_cells import fit_unit_cell_relations
from curator.checks.identifiers.formats import infer_identifier_format
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, Findings
from curator.core.schema import BoundColumn, BoundSchema

_MAX_FIT_ROW_COUNT = 2000  # rows; enough to tell whether most rows satisfy a relation
# In order of precedence: a wrong formula explains the numbers that disagree with it.
_FITTERS = (
    fit_balance_relations,
    fit_name_relations,
    fit_reference_relations,
    fit_atom_relations,
    fit_mass_relations,
    fit_charge_relations,
    fit_unit_cell_relations,
    fit_gibbs_relations,
    fit_sum_relations,
)
_DATABASE_HEADER = re.compile(
    r"(?i)(?:icsd|cod|ccdc|oqmd|pubchem|chembl|chebi|dippr|cid|inchi|smiles)[\W_]*"
    r"(?:c?id|no|number|code)?"
)


@dataclass
class ConsistencyCheck(FittedCheck):
    """Find the relations within a row that most rows of the sample satisfy."""

    stage = "relation"
    columns: SubstanceColumns

    @np.errstate(all="ignore")
    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        sample = take_evenly(sample, _MAX_FIT_ROW_COUNT)
        relations = [relation for fit in _FITTERS for relation in fit(sample, self.columns)]
        return RelationsCheck(relations) if relations else None, NO_FINDINGS


def plan_consistency_checks(schema: BoundSchema) -> Iterator[Check]:
    columns = find_substance_columns(schema)
    yield ConsistencyCheck(columns)
    for column in schema.measured_columns:
        if FRACTION_HEADER.search(column.header):
            yield GroupSumCheck(column, columns.elements)
    witnesses: list[FormulaColumn | BoundColumn] = [*columns.formulas[:1], *columns.names[:1]]
    for column in schema.columns if witnesses else ():
        identifier_format = infer_identifier_format(column)
        if identifier_format and identifier_format.is_substance_key:
            yield from (ConflictCheck(column, identifier_format, item) for item in witnesses)
        elif _DATABASE_HEADER.fullmatch(column.label):
            yield ConflictCheck(column, None, witnesses[0])
