import pytest

from support.capping import WITH_ENGINE, CappedShell


@pytest.fixture
def small(tmp_path):
    """For commands that end before they load the engine."""
    return CappedShell(tmp_path, 256, seconds=10)


@pytest.fixture
def capped(tmp_path):
    shell = CappedShell(tmp_path, WITH_ENGINE)
    shell.write("cronledger.toml", "")
    return shell
