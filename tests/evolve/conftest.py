import pytest
from evolving import SCRIPT, Planned, workload
from support import probed


@pytest.fixture
def planned(monkeypatch):
    monkeypatch.setattr("evo.evolve.proposers.proposers", lambda models, model: [Planned()])


@pytest.fixture
def folder(tmp_path, planned):
    return probed(tmp_path, SCRIPT, workload())
