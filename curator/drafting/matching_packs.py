"""Selection of the rule packs whose columns match a table."""

from functools import cache
from typing import NamedTuple

from curator.config.packs import BASE_PACK, list_packs
from curator.core.schema import BoundColumn, BoundSchema
from curator.errors import RuleError
from curator.ruleset.binding import bind_schema
from curator.ruleset.loader import load_rules
from curator.tables.table import Table

_MIN_MATCHED_FRACTION = 0.1  # of the columns specific to a pack
_MIN_DISTINCTIVE_LENGTH = 3  # characters; headers such as `a` and `B` occur in every field
_MIN_MATCHED_COUNT = 3  # columns that make a pack useful even if none of its rules applies
_load_pack = cache(load_rules)


class PackMatch(NamedTuple):
    """A pack and the schema that it binds to the table."""

    pack: str
    schema: BoundSchema

    @property
    def columns_by_index(self) -> dict[int, BoundColumn]:
        return {column.index: column for column in self.schema.columns_by_name.values()}


def find_matching_packs(table: Table) -> list[PackMatch]:
    """Return the best pack, then each pack that matches at least two further columns."""
    matches = [
        match for pack in list_packs() if pack != BASE_PACK and (match := _match_pack(pack, table))
    ]
    selected: list[PackMatch] = []
    for match in sorted(matches, key=_rank_match):
        covered = {index for earlier in selected for index in earlier.columns_by_index}
        if not selected or len(match.columns_by_index.keys() - covered) > 1:
            selected.append(match)
    return selected


def _rank_match(match: PackMatch) -> tuple[int, int]:
    """Order by matched columns, then by those that the pack names exactly as the table does."""
    columns = match.schema.columns_by_name
    return -len(match.columns_by_index), -sum(name == columns[name].label for name in columns)


def _match_pack(pack: str, table: Table) -> PackMatch | None:
    """Bind `pack` to `table`, or return None if too few of its specific columns match."""
    ruleset = _load_pack(pack)
    try:
        schema = bind_schema(ruleset, table)
    except RuleError:
        return None
    base_columns = _load_pack(BASE_PACK).columns
    specific_names = {
        name
        for name, spec in ruleset.columns.items()
        if spec.location.file == f"pack {pack}" and name not in base_columns
    }
    matched = specific_names & schema.columns_by_name.keys()
    has_target = schema.target is not None and schema.target.name in matched

    is_distinctive = any(len(schema[name].label) >= _MIN_DISTINCTIVE_LENGTH for name in matched)
    is_sufficient = has_target or (
        is_distinctive and len(matched) >= _MIN_MATCHED_FRACTION * len(specific_names)
    )
    is_useful = len(matched) >= _MIN_MATCHED_COUNT or any(
        matched.intersection(rule.get_required_columns()) for rule in schema.rules
    )
    return PackMatch(pack, schema) if is_sufficient and is_useful else None
