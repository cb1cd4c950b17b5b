import pytest
from scale.corpus import select, write_large_logs, write_logs
from support import run


@pytest.fixture
def logs(tmp_path):
    return write_logs(tmp_path / "logs")


@pytest.fixture(params=["findings.parquet", "findings/", "findings.duckdb"])
def store(request, tmp_path):
    return f"{tmp_path}/{request.param}"


@pytest.fixture(params=["findings/", "findings.duckdb"])
def gathering(request, tmp_path):
    return f"{tmp_path}/{request.param}"


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    return write_large_logs(tmp_path_factory.mktemp("large") / "logs")


@pytest.fixture(scope="session")
def large_findings(large):
    out = large.parent / "expected.parquet"
    assert run("batch", large, "--out", out).returncode == 0
    return select(out)
