"""The doctor, through the installed command."""

import json

from tests.support.findings import failures
from tests.support.processes import Dev, eventually, sheethook
from tests.support.world import SECRET, config, source, table

# The usual budget, since the live test makes over a minute's quota of writes and waits for more.
TUNING = "[tuning]\nwindow_seconds = 0.5\nsweep_seconds = 2\n"


def test_from_init_to_a_first_row_and_a_clean_bill_on_the_local_stack(tmp_path):
    assert sheethook(tmp_path, "init", "stripe", "--spreadsheet", "book").returncode == 0
    file = tmp_path / "sheethook.toml"
    file.write_text(f"status_tab = false\n{file.read_text()}{TUNING}")  # only doctor is to write
    with Dev(tmp_path, STRIPE_SECRET=SECRET) as dev:
        sheethook(tmp_path, "send", "stripe", "--local", STRIPE_SECRET=SECRET)
        assert eventually(lambda: dev.person.rows("Payments"))[0]["Amount"] == 41.75
        before = dev.person.tabs(), dev.person.markers()
        done = sheethook(tmp_path, "doctor", "--local", "--live", "--json")
        assert failures(done) == {}
        report = json.loads(done.stdout)["report"]
        assert "ok    tab: It takes a trial row." in report
        assert "ok    the scratch tabs are deleted" in report
        assert ("book" in report, "Payments" in report) == (False, False)
        assert (dev.person.tabs(), dev.person.markers()) == before

        # Taken for a deployment, the same stack has a worker that anyone can call.
        record = (tmp_path / ".sheethook/stack.json").read_text()
        (tmp_path / "sheethook.deployment.json").write_text(record)
        (tmp_path / "later.toml").write_text(file.read_text() + source() + table())
        found = failures(sheethook(tmp_path, "doctor", "--json", SHEETHOOK_CONFIG="later.toml"))
        assert list(found) == [
            *("source shop", "worker is private", "configuration is deployed"),
            "schedule reconcile",  # which a deployment calls at once, and the dev stack at night
        ]
        assert all("sheethook deploy" in fix for fix in found.values())
    stopped = sheethook(tmp_path, "doctor", "--local")
    assert (stopped.returncode, "start sheethook dev again" in stopped.stdout) == (1, True)


def test_a_mistake_in_the_configuration_is_the_first_finding(tmp_path):
    (tmp_path / "sheethook.toml").write_text(config() + "wher = 1")
    assert list(failures(sheethook(tmp_path, "doctor", "--json"))) == ["configuration"]
