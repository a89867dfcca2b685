import shutil

import pytest
from evolving import SCRIPT, Planned, workload
from support import probed

_built = []


@pytest.fixture
def planned(monkeypatch):
    monkeypatch.setattr("evo.evolve.proposers.proposers", lambda models, model: [Planned()])


@pytest.fixture
def folder(tmp_path, tmp_path_factory, planned):
    """The workspace of `evolving`, probed once and then copied."""
    if not _built:
        _built.append(probed(tmp_path_factory.mktemp("first"), SCRIPT, workload()))
    return shutil.copytree(_built[0], tmp_path / "work")
