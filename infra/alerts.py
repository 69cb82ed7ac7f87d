"""An email when an error is logged or a problem clears, at a crash, and when the sweep stops."""

import json
from typing import Any

from sheethook.config.tuning import Tuning
from sheethook.digest import digest

from .gcloud import Gcloud
from .site import RECEIVER, WORKER

CHANNEL, METRIC = "sheethook", "sheethook_sweeps"
ERRORS, SILENCE = "sheethook: a problem opened or cleared", "sheethook: the sweep has stopped"
CRASHES = "sheethook: a function crashed"
POLICIES = (ERRORS, CRASHES, SILENCE)
LONGEST_ABSENCE_SECONDS = 84_600  # Cloud Monitoring's limit

_RUN = 'resource.type="cloud_run_revision"'
_OURS = f'{_RUN} AND resource.labels.service_name=("{RECEIVER}" OR "{WORKER}")'
_CHANNELS = ("beta", "monitoring", "channels")
_POLICIES = ("monitoring", "policies")


def create_metric(gcloud: Gcloud) -> None:
    """Create or update the count of sweeps. A policy can use it only some minutes later."""
    sweeps = (
        f'{_RUN} AND resource.labels.service_name="{WORKER}" '
        'AND jsonPayload.action="checkpoint" AND jsonPayload.job="sweep"'
    )
    verb = "update" if METRIC in gcloud.listed("logging", "metrics", "list") else "create"
    metric = ("--description=Blocks that the sweep has finished", f"--log-filter={sweeps}")
    gcloud.run("logging", "metrics", verb, METRIC, *metric)


def channels(gcloud: Gcloud, address: str | None) -> list[str]:
    """Return the channel for this address. With none, return those that the alerts now use."""
    if address:
        return [_channel(gcloud, address)]
    errors = gcloud.listed(*_POLICIES, "list", key="displayName").get(ERRORS, {})
    return list(errors.get("notificationChannels", []))


def create(gcloud: Gcloud, channels: list[str], tuning: Tuning) -> None:
    """Create or update the policies, which notify these channels.

    They are looked up by name, or each run would make them again.
    """
    existing = gcloud.listed(*_POLICIES, "list", key="displayName")
    for policy in (_errors(), _crashes(), _silence(tuning)):
        # Rewriting a policy disarms it until the next sweep, so one that is unchanged is left.
        labels = {"content": digest(json.dumps(policy), *channels)[:16]}
        whole = policy | {"notificationChannels": channels, "userLabels": labels}
        found = existing.get(policy["displayName"])
        if found is None:
            gcloud.run(*_POLICIES, "create", f"--policy={json.dumps(whole)}")
        elif found.get("userLabels") != labels:
            gcloud.run(*_POLICIES, "update", found["name"], f"--policy={json.dumps(whole)}")


def remove(gcloud: Gcloud) -> None:
    policies = gcloud.listed(*_POLICIES, "list", key="displayName", dry=POLICIES)
    ours = [policies[name] for name in POLICIES if name in policies]
    for policy in ours:
        gcloud.run(*_POLICIES, "delete", policy["name"])
    # The metric goes last, since it is the sign that there may be a channel. Asking for one needs
    # gcloud's beta component, which a deployment without alerts should not.
    if METRIC in gcloud.listed("logging", "metrics", "list", dry=[METRIC]):
        channels = gcloud.listed(*_CHANNELS, "list", key="displayName", dry=[CHANNEL])
        if CHANNEL in channels:
            gcloud.run(*_CHANNELS, "delete", channels[CHANNEL]["name"])
        gcloud.run("logging", "metrics", "delete", METRIC)


def silence_seconds(tuning: Tuning) -> int:
    """Return how long the sweep may be silent before that is an alert, in whole minutes."""
    seconds = min(max(3 * tuning.sweep_seconds, 1800), LONGEST_ABSENCE_SECONDS)
    return int(seconds // 60 * 60)


def _channel(gcloud: Gcloud, address: str) -> str:
    """Create or update the email channel, and return its name."""
    label = f"email_address={address}"
    if found := gcloud.listed(*_CHANNELS, "list", key="displayName").get(CHANNEL):
        gcloud.run(*_CHANNELS, "update", found["name"], f"--update-channel-labels={label}")
    else:
        settings = ("--type=email", f"--display-name={CHANNEL}", f"--channel-labels={label}")
        found = gcloud.ask(*_CHANNELS, "create", *settings, dry={"name": "CHANNEL"})
    return str(found["name"])


def _policy(name: str, advice: str, **condition: object) -> dict[str, Any]:
    return {
        "displayName": name,
        "combiner": "OR",
        "conditions": [{"displayName": name, **condition}],
        "documentation": {"content": advice, "mimeType": "text/markdown"},
    }


def _log_policy(name: str, advice: str, **matched: object) -> dict[str, Any]:
    strategy = {"notificationRateLimit": {"period": "3600s"}, "autoClose": "86400s"}
    return _policy(name, advice, conditionMatchedLog=matched) | {"alertStrategy": strategy}


def _errors() -> dict[str, Any]:
    """Return the policy that fires when our own code logs an error, or a problem clears."""
    news = 'jsonPayload.action:* AND (severity>=ERROR OR jsonPayload.action="problem_cleared")'
    # Each combination of labels has its own rate limit, so one problem does not hide the next.
    labels = {
        name: f"EXTRACT(jsonPayload.{name})" for name in ("action", "cause", "about", "message")
    }
    advice = (
        "${log.extracted_label.action}: ${log.extracted_label.message}\n\n"
        "For more, run `sheethook status`."
    )
    return _log_policy(ERRORS, advice, filter=f"{_OURS} AND {news}", labelExtractors=labels)


def _crashes() -> dict[str, Any]:
    """Return the policy for the errors that Cloud Run logs itself, which have no words of ours.

    It logs each 5xx as an error. A 503 is how the functions ask for a retry, so it is left out.
    """
    crashed = (
        'severity>=ERROR AND logName:"run.googleapis.com" '
        "AND NOT jsonPayload.action:* AND NOT httpRequest.status=503"
    )
    advice = (
        "A function crashed, timed out or ran out of memory. Stored events are safe.\n\n"
        "Run `sheethook status`, and look at the function's log in Cloud Run."
    )
    return _log_policy(CRASHES, advice, filter=f"{_OURS} AND {crashed}")


def _silence(tuning: Tuning) -> dict[str, Any]:
    """Return the policy that fires when the sweep has not finished a block for too long."""
    # Summed, or each old revision of the worker would count as a series that has stopped.
    total = {
        "alignmentPeriod": "300s",
        "perSeriesAligner": "ALIGN_SUM",
        "crossSeriesReducer": "REDUCE_SUM",
    }
    absent = {
        "filter": f'metric.type="logging.googleapis.com/user/{METRIC}" AND {_RUN}',
        "duration": f"{silence_seconds(tuning)}s",
        "aggregations": [total],
    }
    advice = (
        "The routine check is not running, so late rows and other trouble go unnoticed.\n\n"
        "Run `sheethook doctor`."
    )
    return _policy(SILENCE, advice, conditionAbsent=absent)
