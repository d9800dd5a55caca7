from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).resolve().parents[2] / "datasets"


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield
