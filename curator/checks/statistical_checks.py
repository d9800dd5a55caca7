"""The checks that need no rule, in the order in which they run within their stage."""

from collections.abc import Iterator

from curator.checks.base import Check
from curator.checks.cells.categories import CategoryVariantCheck
from curator.checks.cells.limits import PhysicalLimitCheck, get_physical_limits
from curator.checks.consistency.planning import plan_consistency_checks
from curator.checks.identifiers.planning import plan_identifier_checks
from curator.checks.outliers.boxplots import BoxPlotCheck
from curator.checks.outliers.cell_finder import CellFinderCheck
from curator.checks.outliers.detector_check import OutlierDetectorCheck
from curator.checks.outliers.similar_samples import SimilarSampleCheck
from curator.checks.systematic.duplicates import DuplicateRowCheck
from curator.checks.systematic.placeholders import PlaceholderCheck
from curator.checks.systematic.planning import plan_systematic_checks
from curator.core.schema import BoundSchema


def _has_unrelated_rows(schema: BoundSchema) -> bool:
    """Whether the rows are records that quote their evidence, or that mix properties."""
    if (records := schema.record_columns) is None:
        return False
    properties = records.property.examples.get_text().unique() if records.property else ()
    return records.passage is not None or len(properties) > 1


def plan_statistical_checks(schema: BoundSchema) -> Iterator[Check]:
    yield from plan_identifier_checks(schema)
    if _has_unrelated_rows(schema):
        yield PhysicalLimitCheck(get_physical_limits(schema))
        return
    for column in schema.columns:
        if (
            column.type == "category"
            and not column.is_identifier
            and not (column.spec and column.spec.values)
        ):
            yield CategoryVariantCheck(column)
    yield PlaceholderCheck()
    yield BoxPlotCheck()
    flags_duplicates = any(rule.key == "unique" and rule.on_fail == "flag" for rule in schema.rules)
    if not flags_duplicates and (duplicates := DuplicateRowCheck(schema)).is_informative:
        yield duplicates
    yield from plan_systematic_checks()
    yield from plan_consistency_checks(schema)
    # These precede the cell finder, so that they see a row before one of its cells is flagged.
    if schema.ruleset.anomalies.clusters:
        yield SimilarSampleCheck()
    if schema.ruleset.anomalies.detectors:
        yield OutlierDetectorCheck()
    if schema.ruleset.anomalies.cells:
        yield CellFinderCheck()
    # Last, since the checks above also name the cause of an impossible value.
    yield PhysicalLimitCheck(get_physical_limits(schema))
