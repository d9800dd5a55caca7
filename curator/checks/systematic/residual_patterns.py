"""The check for blocks of cells that contradict the rest of their rows in the same way."""

from collections.abc import Iterator

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import BlockCheck, CellBlock
from curator.checks.systematic.residuals import ResidualModel
from curator.checks.systematic.unit_blocks import iter_unit_blocks
from curator.checks.systematic.wrong_rows import iter_wrong_row_blocks
from curator.core.dataset import Dataset


class ResidualPatternCheck(BlockCheck):
    """Collects the outlying cells of the whole table once, for units and for wrong rows."""

    def find_blocks(self, sample: Dataset, scanner: TableScanner) -> Iterator[CellBlock]:
        if model := ResidualModel.fit(sample):
            outliers, value_counts = model.scan_outliers(scanner)
            yield from iter_unit_blocks(model, outliers, value_counts, scanner)
            yield from iter_wrong_row_blocks(model, outliers, value_counts, scanner)
