"""Deploying and destroying, against a fake gcloud. None of this has met Google."""

import copy
import re
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise

import pytest
from cronsim import CronSim

from infra import schedules, upload
from infra.gcloud import Stop
from sheethook.cloud.resources import INDEXES
from sheethook.config.load import ConfigError
from tests.support.paths import ROOT
from tests.support.world import PROJECT, SECRET, config, source, table

WORKER_URL = "https://sheethook-worker-123456789.us-central1.run.app"


@pytest.mark.slow
@pytest.mark.parametrize("takes_effect", [False, True])
@pytest.mark.parametrize("action", ["deploy", "release", "destroy"])
def test_after_a_failure_at_any_step_running_again_gives_the_same_project(
    project, action, takes_effect, monkeypatch
):
    monkeypatch.setattr(upload, "PACKAGE", project.folder / "none")  # a small upload saves time
    if action != "deploy":
        project.deploy(github=42)
        project.configure(config() + "# changed")
    act, before = getattr(project, action), copy.deepcopy(project.state)
    if action == "deploy":
        act = partial(act, github=42)
    project.commands.clear()
    act()
    expected, steps = project.settled(), len(project.commands)
    assert steps > 15

    def fail_at_step(command, perform):
        failing = len(project.commands) == step + 1
        result = perform() if takes_effect or not failing else None
        return (1, "", "ERROR: the connection broke") if failing else result

    project.around = fail_at_step
    for step in range(steps):
        project.state, project.commands = copy.deepcopy(before), []
        with pytest.raises(Stop, match="the connection broke"):
            act()
        act()
        assert project.settled() == expected, project.commands[step]


def test_each_account_has_only_what_it_needs_and_no_key(project):
    project.deploy()
    granted = {
        (on.split("@")[0], who.split("@")[0], role)
        for on, who, role, _ in project.state["bindings"]
    }
    assert granted == {
        (PROJECT, "sheethook-builder", "roles/run.builder"),
        (PROJECT, "sheethook-receiver", "roles/datastore.user"),
        (PROJECT, "sheethook-worker", "roles/datastore.user"),
        ("sheethook-invoker", "sheethook-receiver", "roles/iam.serviceAccountUser"),
        ("sheethook-invoker", "sheethook-worker", "roles/iam.serviceAccountUser"),
        ("sheethook-live", "sheethook-receiver", "roles/cloudtasks.enqueuer"),
        ("sheethook-live", "sheethook-worker", "roles/cloudtasks.enqueuer"),
        ("sheethook-fetches", "sheethook-receiver", "roles/cloudtasks.enqueuer"),
        ("sheethook-fetches", "sheethook-worker", "roles/cloudtasks.enqueuer"),
        ("sheethook-messages", "sheethook-receiver", "roles/cloudtasks.enqueuer"),
        ("sheethook-messages", "sheethook-worker", "roles/cloudtasks.enqueuer"),
        ("sheethook-jobs", "sheethook-worker", "roles/cloudtasks.enqueuer"),
        ("sheethook-SECRET", "sheethook-receiver", "roles/secretmanager.secretAccessor"),
        ("sheethook-config-file", "sheethook-receiver", "roles/secretmanager.secretAccessor"),
        ("sheethook-config-file", "sheethook-worker", "roles/secretmanager.secretAccessor"),
        ("sheethook-worker", "sheethook-invoker", "roles/run.invoker"),
    }
    conditions = [b[3] for b in project.state["bindings"] if b[2] == "roles/datastore.user"]
    assert all('"projects/my-shop/databases/sheethook"' in condition for condition in conditions)
    assert not any("keys" in command or SECRET in str(command) for command in project.commands)


def test_the_worker_is_private_the_receiver_public_and_both_capped(project):
    project.deploy()
    worker, receiver = project.service("worker"), project.service("receiver")
    assert {"invoker-iam-check", "no-allow-unauthenticated"} <= worker["flags"].keys()
    assert (worker["flags"]["ingress"], "SECRET" in worker["environ"]) == ("internal", False)
    assert ("no-invoker-iam-check" in receiver["flags"], receiver["environ"]["SECRET"]) == (
        True,
        SECRET,
    )
    for service in (worker, receiver):
        assert service["environ"]["THREADS"] == service["flags"]["concurrency"]
        assert int(service["flags"]["max-instances"]) <= 5
    for job in project.all("scheduler jobs").values():
        assert job["flags"]["oidc-token-audience"] == WORKER_URL
        assert job["flags"]["oidc-service-account-email"] == worker["environ"]["SHEETHOOK_INVOKER"]
        assert project.world.work(job["flags"]["message-body"].encode()) == 200
    assert len(project.world.documents("schedules")) == 2


def test_the_service_timeout_and_both_deadlines_follow_the_budget(project):
    text = config() + "[tuning]\nbudget_seconds = 600"
    project.configure(text)
    project.deploy()
    project.world.deploy(text)
    project.world.post({"id": 1})
    project.world.clock.sleep(10)
    deadlines = {job["flags"]["attempt-deadline"] for job in project.all("scheduler jobs").values()}
    assert (project.service("worker")["flags"]["timeout"], deadlines) == ("720", {"720s"})
    assert project.world.tasks.take()[0].deadline_seconds == 720


def test_the_receiver_goes_live_only_after_the_index_and_the_log_exclusion(project):
    def check(command, perform):
        if command[1:4] == ["run", "deploy", "sheethook-receiver"]:
            states = [
                index["state"] for index in project.all("firestore indexes composite").values()
            ]
            seen.append((states, '"token="' in str(project.all("logging sinks"))))
        return perform()

    seen, project.around, project.state["build"] = [], check, 4
    project.deploy()
    assert seen == [(["READY"] * len(INDEXES.composite), True)]
    assert sorted(project.all("firestore indexes fields")) == sorted(
        f"{c}/*" for c in INDEXES.exempt
    )


def test_a_rotation_adds_one_version_and_keeps_the_old_secret_until_it_is_dropped(project):
    def secrets():
        project.deploy()
        return {k: v for k, v in project.service("receiver")["environ"].items() if "SECRET" in k}

    secrets()
    project.configure(config().replace('"SECRET"', '["SECRET_2", "SECRET"]'))
    project.environ = {"SECRET_2": "new one\n"}
    assert secrets() == {"SECRET": SECRET, "SECRET_2": "new one"}
    project.configure(config().replace('"SECRET"', '"SECRET_2"'))
    assert secrets() == {"SECRET_2": "new one"}
    project.environ = {"SECRET_2": "newer"}
    assert secrets() == {"SECRET_2": "newer"}
    assert project.all("secrets")["sheethook-SECRET_2"]["versions"] == ["new one", "newer"]


def test_a_stale_shell_does_not_bring_a_replaced_secret_back(project):
    for value in ("leaked", "fresh"):
        project.environ["SECRET"] = value
        project.deploy()
    project.environ["SECRET"] = "leaked"
    with pytest.raises(Stop, match="has been replaced"):
        project.deploy()
    assert project.service("receiver")["environ"]["SECRET"] == "fresh"


def test_a_rotation_without_its_new_secret_is_refused(project):
    project.configure(config().replace('"SECRET"', '["SECRET_2", "SECRET"]'))
    with pytest.raises(Stop, match="SECRET_2, for"):
        project.deploy()


def test_the_first_sweep_comes_after_its_alert_and_an_unchanged_alert_is_left_armed(project):
    project.deploy()
    project.deploy()
    steps = [" ".join(command[1:4]) for command in project.commands]
    assert steps.index("monitoring policies create") < steps.index("scheduler jobs run")
    assert "monitoring policies update" not in steps


def test_a_missing_secret_stops_it_early_with_the_url_that_the_sender_needs(project):
    del project.environ["SECRET"]
    with pytest.raises(
        Stop, match=r"SECRET, for https://sheethook-receiver-123456789\..*/hooks/shop"
    ):
        project.deploy()
    assert list(project.settled()[0]) == ["services"]


@pytest.mark.parametrize(
    ("text", "environ", "message"),
    [
        ((ROOT / "sheethook.toml").read_text(), {}, "placeholder"),
        (config(), {"SECRET": "whsec_example"}, "placeholder"),
        (config() + "[tuning]\ndoubt_seconds = 2", {}, "doubt_seconds"),
        (config() + "wher = 1", {}, "unknown key"),
        (config(), {}, "one email address"),
        (
            'spreadsheet = "1AbC"\nsummaries.N = {tab = "A", values.N = "count()"}',
            {},
            "placeholder",
        ),
    ],
    ids=range(6),
)
def test_a_bad_configuration_is_refused_before_any_command(project, text, environ, message):
    project.configure(text)
    project.environ |= environ
    project.alert_email = "a@b,enabled=false"
    with pytest.raises((Stop, ConfigError), match=message):
        project.deploy()
    assert project.commands == []


@pytest.mark.parametrize(
    ("renamed", "name"),
    [
        (config(source("store"), table(source="store")), "sources.shop"),
        (config(source(), table("Sales")), "tables.Orders"),
    ],
    ids=["source", "table"],
)
def test_it_stops_if_a_name_that_holds_data_has_vanished_until_it_is_retired(
    project, renamed, name
):
    project.deploy()
    project.world.post({"id": 1})
    project.world.run()
    project.configure(renamed)
    before = project.settled()
    with pytest.raises(Stop, match=rf'retired = \["{name}"\]'):
        project.deploy()
    assert project.settled() == before
    project.configure(f'retired = ["{name}"]\n{renamed}')
    project.world.deploy(renamed)
    project.deploy()
    assert "retired" in project.mounted()


def test_it_stops_at_a_new_key_before_it_changes_anything(project):
    project.deploy()
    project.world.post({"id": 1, "order": 2})
    project.world.run()
    project.configure(config(source(), table(settings='key = "order"\nkeep = "first"')))
    before = project.settled()
    with pytest.raises(Stop, match="a new name and a new tab"):
        project.deploy()
    assert project.settled() == before


def test_a_name_that_holds_no_data_may_go(project):
    project.configure(config(source(), table(), table("Unused")))
    project.deploy()
    project.configure(config())
    project.deploy()
    assert "Unused" not in project.mounted()


def test_it_waits_for_a_new_account_to_be_known(project):
    def slow(command, perform):
        if "add-iam-policy-binding" in command and project.clock.now() < ready:
            return 1, "", "ERROR: INVALID_ARGUMENT: Service account x does not exist."
        return perform()

    ready, project.around = project.clock.now() + 400, slow
    project.deploy()
    assert len(project.state["bindings"]) == 16


def test_a_queue_name_that_google_still_blocks_is_noticed(project):
    project.state["blocked"] = ["sheethook-live"]
    with pytest.raises(Stop, match="three days"):
        project.deploy()


def test_a_receiver_that_does_not_answer_rightly_fails_the_deployment(project, capsys):
    project.world.environ.clear()
    with pytest.raises(Stop, match="not answering"):
        project.deploy()
    assert "Set SECRET" in capsys.readouterr().out


def test_another_region_is_refused(project):
    project.deploy()
    before = project.settled()
    for act in (project.deploy, project.destroy):
        with pytest.raises(Stop, match="is in us-central1"):
            act("europe-west1")
    assert project.settled() == before


def test_without_an_address_no_alert_is_made_and_no_beta_command_is_needed(project):
    project.alert_email = None
    project.deploy()
    assert project.all("monitoring policies") == {}
    project.destroy()
    assert not any("beta" in command for command in project.commands)


def test_alerts_follow_the_configuration_without_their_address_being_given_again(project):
    project.deploy()
    [channel] = project.all("beta monitoring channels")
    project.alert_email = None
    project.configure(config() + "[tuning]\nsweep_seconds = 3600")
    project.deploy()
    policies = list(project.all("monitoring policies").values())
    assert policies[-1]["conditions"][0]["conditionAbsent"]["duration"] == "10800s"
    assert [policy["notificationChannels"] for policy in policies] == [[channel]] * 3


def test_the_alert_on_silence_counts_a_line_that_the_sweep_really_logs(project, logged):
    project.deploy()
    log_filter = project.all("logging metrics")["sheethook_sweeps"]["flags"]["log-filter"]
    wanted = dict(re.findall(r'jsonPayload\.(\w+)="(\w+)"', log_filter))
    project.world.sweep()
    assert len(wanted) == 2
    assert any(wanted.items() <= line.items() for line in logged)


def test_destroy_keeps_the_events_and_what_is_not_ours_unless_told_otherwise(project):
    project.deploy()
    deployed = project.settled()
    del project.environ["SECRET"]
    project.destroy()
    kept = {group.split()[0] for group in project.settled()[0]}
    assert kept == {"services", "firestore", "tasks", "secrets"}
    project.deploy()
    assert project.settled() == deployed
    project.all("secrets")["sheethook-theirs"] = {"name": "sheethook-theirs"}
    project.destroy(delete_events=True)
    assert (project.all("firestore databases"), list(project.all("secrets"))) == (
        {},
        ["sheethook-theirs"],
    )


def test_destroy_on_an_empty_project_does_nothing(project):
    project.destroy(delete_events=True)
    assert [command[1] for command in project.commands] == ["version", "services"]


@pytest.mark.parametrize(
    ("seconds", "period"), [(1, 60), (600, 600), (700, 600), (3599, 1800), (86_400, 43_200)]
)
def test_the_sweep_runs_evenly_and_at_least_as_often_as_asked(seconds, period):
    runs = CronSim(schedules.every(seconds), datetime(2027, 1, 1, tzinfo=UTC))
    times = [next(runs).timestamp() for _ in range(100)]
    assert {later - earlier for earlier, later in pairwise(times)} == {period}
