import pytest

from tests.support.processes import sheethook

SLOW_TO_LOAD = ("google.auth", "google.cloud.firestore", "googleapiclient", "grpc")


@pytest.mark.slow
def test_a_command_that_calls_no_service_loads_none_of_googles_clients(tmp_path):
    for command in ("--help", "init stripe", "check", "preview stripe", "send --help"):
        done = sheethook(tmp_path, *command.split(), PYTHONPROFILEIMPORTTIME="1")
        loaded = [line.rpartition("|")[2].strip() for line in done.stderr.splitlines()]
        assert done.returncode == 0
        assert "typer" in loaded
        assert [name for name in loaded if name in SLOW_TO_LOAD] == [], command
