"""Compares each record of a table with its passage, and reports the discrepancies."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from curator.checks.base import RowCheck
from curator.checks.evidence.records import find_record_quantity, get_texts, iter_record_cells
from curator.checks.evidence.vocabularies import build_vocabulary
from curator.checks.failures import build_failure_findings
from curator.config.rule_spec import OnFail
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NOTE, Findings
from curator.core.schema import GROUNDED_RULE, BoundColumn, RecordColumns
from curator.passages.grounding import FIELDS, Discrepancy, Field, Record, check_record
from curator.passages.passage import MAX_PASSAGE_LENGTH, Passage
from curator.tables.cell_parser import MISSING_TOKENS

_NO_PASSAGE = Discrepancy("value", "The record has no passage to be checked against.", False, [])


@dataclass
class PassageCheck(RowCheck):
    stage = "relation"

    columns: RecordColumns
    fields: Collection[Field] = FIELDS
    rule: str = GROUNDED_RULE
    on_fail: OnFail = "flag"

    @property
    def passage_column(self) -> BoundColumn:
        assert self.columns.passage is not None
        return self.columns.passage

    def check_rows(self, dataset: Dataset) -> Findings:
        groups: dict[tuple[Field, bool], list[tuple[int, Discrepancy]]] = defaultdict(list)
        passed_count = failed_count = 0
        findings = Findings()
        oversized = []
        for text, records in self._group_by_passage(dataset).items():
            if len(text) > MAX_PASSAGE_LENGTH:
                oversized += [(index, len(text)) for index, _ in records]
                continue
            for index, discrepancy in self._check_passage(text, records):
                if discrepancy is None:
                    passed_count += 1
                else:
                    failed_count += discrepancy.is_certain
                    groups[discrepancy.field, discrepancy.is_certain].append((index, discrepancy))
        for (field, is_certain), items in sorted(groups.items()):
            findings += self._build_findings(dataset, field, is_certain, sorted(items))
        findings += self._refuse_oversized(dataset, sorted(oversized))
        return findings + Findings.from_counts(self.rule, passed_count, failed_count)

    def _group_by_passage(self, dataset: Dataset) -> dict[str, list[tuple[int, Record]]]:
        passages = dataset.get_text(self.passage_column).to_pylist()
        materials = get_texts(dataset, self.columns.material)
        records = defaultdict(list)
        for index, (value, unit, name) in iter_record_cells(dataset, self.columns):
            vocabulary = build_vocabulary(name, find_record_quantity(name, unit))
            material = (
                ""
                if materials[index].casefold() in MISSING_TOKENS - {"na", "nd"}
                else materials[index]
            )
            records[passages[index]].append(
                (index, Record(material, value, unit, vocabulary, self.columns.value.decimal_comma))
            )
        return records

    def _check_passage(
        self, text: str, records: list[tuple[int, Record]]
    ) -> Iterator[tuple[int, Discrepancy | None]]:
        passage = None if text.strip().casefold() in MISSING_TOKENS else Passage(text)
        results: dict[Record, Discrepancy | None] = {}
        for index, record in records:
            if record not in results:
                results[record] = (
                    check_record(record, passage, self.fields) if passage else _NO_PASSAGE
                )
            yield index, results[record]

    def _build_findings(
        self, dataset: Dataset, field: Field, is_certain: bool, items: list[tuple[int, Discrepancy]]
    ) -> Findings:
        header, indices = self.passage_column.header, [index for index, _ in items]
        column = getattr(self.columns, field) or self.columns.value
        related = [
            {
                "columns": [header],
                "spans": [
                    {"column": header, "start": start, "end": end, "role": role}
                    for (start, end), role in discrepancy.evidence
                ],
            }
            for _, discrepancy in items
        ]
        details: dict = {
            "stage": self.stage,
            "rule": self.rule,
            "message": [discrepancy.message for _, discrepancy in items],
            "suggestion": [discrepancy.suggestion for _, discrepancy in items],
            "related": related,
        }
        if is_certain:
            return build_failure_findings(dataset, column, indices, self.on_fail, **details)
        return dataset.build_findings(column, indices, NOTE, **details)

    def _refuse_oversized(self, dataset: Dataset, items: list[tuple[int, int]]) -> Findings:
        messages = [
            f"The record is not checked: its passage has {length:,} characters, and the limit is"
            f" {MAX_PASSAGE_LENGTH:,}. Quote the paragraph that states the value."
            for _, length in items
        ]
        indices = [index for index, _ in items]
        return dataset.build_findings(
            self.columns.value, indices, FLAG, stage=self.stage, rule=self.rule, message=messages
        )
