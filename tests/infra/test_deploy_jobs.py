"""What a deployment does for long jobs, against the fake gcloud."""

import json

import pytest

from infra.gcloud import Stop
from tests.support.drive_folder import importing
from tests.support.world import config, source, table

JOBS = """
[pushes.crm]
tab = "Queue"
key = "Email"
url = "https://api.example.com"
secret_env = "CRM_TOKEN"
schedule = "0 6 * * *"

[jobs.mine]
run = "jobs/mine.py:step"
schedule = "*/30 * * * *"
"""


@pytest.fixture
def with_jobs(project):
    (project.folder / "jobs").mkdir()
    for name in ("mine.py", "private.py"):
        (project.folder / "jobs" / name).write_text("def step(job, cursor): ...")
    project.configure(config() + JOBS)
    return project


def test_a_jobs_secret_is_needed_and_reaches_the_worker_alone(with_jobs):
    with pytest.raises(Stop, match=r"CRM_TOKEN, for pushes\.crm"):
        with_jobs.deploy()
    with_jobs.environ["CRM_TOKEN"] = "for-the-worker"
    with_jobs.deploy()
    worker, receiver = (with_jobs.service(name)["environ"] for name in ("worker", "receiver"))
    assert (worker["CRM_TOKEN"], "SECRET" in worker) == ("for-the-worker", False)
    assert "CRM_TOKEN" not in receiver
    readers = [b[1] for b in with_jobs.state["bindings"] if b[0] == "sheethook-CRM_TOKEN"]
    assert [reader.partition("@")[0] for reader in readers] == ["sheethook-worker"]


def test_schedules_and_files_follow_the_configuration(with_jobs):
    with_jobs.environ["CRM_TOKEN"] = "for-the-worker"
    with_jobs.deploy()
    flags = with_jobs.all("scheduler jobs")["sheethook-push-crm"]["flags"]
    assert (flags["schedule"], json.loads(flags["message-body"])["job"]) == (
        "0 6 * * *",
        "push:crm",
    )
    assert [f for f in with_jobs.service("worker")["files"] if f.startswith("jobs")] == [
        "jobs/mine.py"
    ]
    run_at_once = {c[4] for c in with_jobs.commands if c[1:4] == ["scheduler", "jobs", "run"]}
    assert run_at_once == {"sheethook-sweep", "sheethook-reconcile"}
    with_jobs.configure(config() + JOBS.partition("[jobs.mine]")[0])
    with_jobs.deploy()
    assert set(with_jobs.all("scheduler jobs")) == run_at_once | {"sheethook-push-crm"}
    with_jobs.destroy()
    assert with_jobs.all("scheduler jobs") == {}


def test_an_imports_folder_is_among_what_to_share(project, capsys):
    project.configure(importing('schedule = "0 4 * * *"'))
    project.deploy()
    assert "https://drive.google.com/drive/folders/F (stock)" in capsys.readouterr().out


MOCKS = """
[sources.shop.backfill]
url = "http://localhost:9000/orders"
auth = "shop"

[auth.shop]
type = "client_credentials"
token_url = "http://127.0.0.1/token"
client_id = "app"
secret_env = "APP_SECRET"

[messages.sale]
source = "shop"
url_env = "CHAT_URL"
text = "Sold"

[alerts]
webhook_env = "CHAT_URL"
"""


def test_each_address_that_is_left_from_a_mock_is_named_before_any_command(project):
    project.configure(config() + MOCKS)
    project.environ |= {"APP_SECRET": "of-the-app", "CHAT_URL": "http://127.0.0.1:9000/private"}
    with pytest.raises(Stop, match="on this computer") as stop:
        project.deploy()
    assert str(stop.value).splitlines()[1:-1] == [
        "  sources.shop.backfill.url",
        "  CHAT_URL in this shell, for messages.sale.url_env",
        "  auth.shop.token_url",
        "  CHAT_URL in this shell, for alerts.webhook_env",
    ]
    assert project.commands == []


def test_real_addresses_are_deployed_though_a_login_comes_back_to_localhost(project):
    real = MOCKS.replace("http://localhost:9000", "https://localhost.example.com")
    project.configure(config() + real.replace("http://127.0.0.1", "https://example.com"))
    project.environ |= {"APP_SECRET": "of-the-app", "CHAT_URL": "https://chat.example.com/"}
    project.deploy()
    assert project.service("worker")["environ"]["CHAT_URL"] == "https://chat.example.com/"


def test_the_hints_of_check_are_shown(project, capsys):
    project.configure(config(source(), table(settings='each = "events"')))
    project.deploy()
    assert "# tables.Orders: if events is a batch of events" in capsys.readouterr().out
