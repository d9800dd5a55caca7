import pytest

import curator


@pytest.fixture
def audit(tmp_path):
    """A function that returns the audit log of a table, with the cell finder off."""

    def run_audit(table, rules="", anomalies="detectors: [], clusters: 0", **options):
        path = tmp_path / "rules.yaml"
        path.write_text(f"{rules}\nanomalies: {{cells: false, {anomalies}}}\n", "utf-8")
        return curator.curate(table, rules=path, **options).audit

    return run_audit
