"""The steps of `sheethook deploy`, in order.

An Owner's run sets the project up, and then rolls out. A release only rolls out.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import SystemRandom

from sheethook.cloud.resources import INDEXES, QUEUES
from sheethook.config.load import config_path, load
from sheethook.config.schema import Config, Source
from sheethook.digest import digest
from sheethook.errors import NeedsPerson, TryLater, Wait
from sheethook.ops.check import setting_hints
from sheethook.ops.doctor import probes
from sheethook.ops.target import with_environment
from sheethook.store import restores
from sheethook.store.chunks import Damaged
from sheethook.terminal import say, say_finding

from . import (
    accounts,
    alerts,
    backups,
    config_file,
    database,
    environments,
    github,
    images,
    log_exclusion,
    preflight,
    project,
    queues,
    schedules,
    secrets,
    services,
)
from .gcloud import Gcloud, Stop, step
from .site import DEPLOYER, RECEIVER, WORKER, Site
from .upload import Upload

PROBES = 6
PROBE_SECONDS = 10


@dataclass(frozen=True)
class Options:
    """What an Owner can ask for besides. Each that is None stays as it is."""

    alert_email: str | None = None
    warm: bool | None = None
    github: int | None = None  # the id of the repository that may release


@dataclass(frozen=True)
class _Files:
    """The configuration and the code, read once so that an edit during the builds is not sent."""

    config: Config
    text: str
    upload: Upload


def deploy(gcloud: Gcloud, site: Site, environ: Mapping[str, str], options: Options) -> None:
    """Create or update every part of the deployment. It is safe to run again."""
    files = _checked_files(gcloud, site, environ)
    config = files.config
    if options.alert_email and not re.fullmatch(r"[^\s@,]+@[^\s@,]+", options.alert_email):
        raise Stop("--alert-email must be one email address.")
    step("Once its account is made, share each spreadsheet and archive, as an Editor, with:")
    say(f"#   {site.email(WORKER)}")
    step("Checking gcloud, the billing and the region")
    project.check_gcloud(gcloud)
    site = project.numbered(gcloud, site)
    project.prepare(gcloud, site)
    wanted = secrets.needed(gcloud, site, config, environ)
    _set_up_database(gcloud, site, config)
    step("Accounts, queues, secrets and the images' repository")
    accounts.create(gcloud, site)
    say(f"# You can now share with {site.email(WORKER)}")
    queues.create(gcloud, site)
    stored = secrets.store(gcloud, site, wanted)
    config_file.create(gcloud, site)
    images.create(gcloud, site)
    log_exclusion.create(gcloud)
    if options.alert_email:
        alerts.create_metric(gcloud)

    revision = _revision(gcloud, files, stored)
    # The worker goes first, so that it knows every source that the receiver accepts.
    services.deploy_worker(gcloud, site, revision, config.tuning)
    database.await_indexes(gcloud)
    url = services.deploy_receiver(gcloud, site, revision, options.warm)
    if not gcloud.dry_run:
        environments.save_record(site, config, url)
    _set_up_github(gcloud, site, options.github)
    if channels := alerts.channels(gcloud, options.alert_email):
        step("Alerts")
        alerts.create(gcloud, channels, config.tuning)
    _finish(gcloud, site, config, url)
    if not channels:
        say("# There are no alerts. For those, add --alert-email you@example.com")
    if options.github:
        step(f"For the workflow, run: {with_environment('sheethook init --workflow')}")


def release(gcloud: Gcloud, site: Site, environ: Mapping[str, str]) -> None:
    """Send out new code and configuration, with only what the deployer's account may do."""
    files = _checked_files(gcloud, site, environ)
    config = files.config
    step("Checking gcloud and the set-up. A release leaves the secrets as they are stored.")
    project.check_gcloud(gcloud)
    site = project.numbered(gcloud, site)
    _check_set_up(gcloud, site, config)
    gcloud.patient = True
    stored = secrets.needed(gcloud, site, config, {})
    secrets.check_readers(gcloud, site, stored)
    if not gcloud.dry_run:
        preflight.check_stored_data(gcloud, config)
    revision = _revision(gcloud, files, stored)
    services.deploy_worker(gcloud, site, revision, config.tuning)
    url = services.deploy_receiver(gcloud, site, revision, warm=None)
    _finish(gcloud, site, config, url)


def _checked_files(gcloud: Gcloud, site: Site, environ: Mapping[str, str]) -> _Files:
    path = config_path(environ)
    config = load(path)
    if not gcloud.dry_run:
        preflight.check_values(config, environ)
    environments.check_project(site, environ)
    environments.check_spreadsheets(config, environ)
    for hint in setting_hints(config):
        for line in hint.splitlines():  # each a comment, since a dry run prints a shell script
            say(f"# {line}", "yellow")
    text = path.read_text(encoding="utf-8-sig")
    return _Files(config, text, Upload.of(path, config, with_config=not config_file.fits(text)))


def _set_up_database(gcloud: Gcloud, site: Site, config: Config) -> None:
    step("Database and its daily backup")
    found = database.find(gcloud, site)
    if found and "sourceInfo" in found:
        _adopt_restored(gcloud, found["uid"])
    database.create(gcloud, site, found)
    backups.schedule(gcloud)
    if found:
        database.await_indexes(gcloud)
        preflight.check_stored_data(gcloud, config)


def _adopt_restored(gcloud: Gcloud, uid: str) -> None:
    """Keep a database that came from a backup from adding rows that the sheets already have."""
    try:
        is_new = restores.adopt(database.opened(gcloud), gcloud.clock, SystemRandom(), uid)
    except (Damaged, NeedsPerson, TryLater, Wait) as error:
        raise Stop(f"Could not prepare the restored database. {error}") from None
    if is_new:
        say("# It came from a backup, so each new row will first be looked for in its tab.")


def _set_up_github(gcloud: Gcloud, site: Site, repository_id: int | None) -> None:
    """Trust a repository if one is given, and renew the grants of any deployer that there is."""
    if repository_id:
        step("Releases from GitHub Actions")
        github.trust(gcloud, site, repository_id)
    if repository_id or DEPLOYER in accounts.existing(gcloud, site):
        github.grant(gcloud, site)


def _set_up_fingerprint(config: Config) -> str:
    """Return a digest of what only an Owner can bring up to date.

    The alert on a silent sweep is among that, and follows from the sweep's period.
    """
    silence = alerts.silence_seconds(config.tuning)
    return digest(*project.APIS, repr(INDEXES), repr(QUEUES), silence)[:32]


def _check_set_up(gcloud: Gcloud, site: Site, config: Config) -> None:
    """Stop a release unless an Owner has set up all that this code and configuration need."""
    found = services.existing(gcloud, site)
    labels = {services.label(found.get(name), services.SET_UP_LABEL) for name in (WORKER, RECEIVER)}
    if labels != {_set_up_fingerprint(config)} and not gcloud.dry_run:
        raise Stop(
            "The project is not set up for this version of sheethook, or for this sweep_seconds. "
            f"Nothing was changed. Have an Owner run once: {with_environment('sheethook deploy')}"
        )


def _revision(gcloud: Gcloud, files: _Files, stored: list[secrets.Secret]) -> services.Revision:
    """Store the configuration if a secret can hold it, and return what the functions are to run."""
    version = None
    if config_file.fits(files.text):
        version = config_file.store(gcloud, files.text)
    else:
        say("# The configuration is over 64 KiB, so each change to it needs a build.")
    set_up = _set_up_fingerprint(files.config)
    return services.Revision(files.upload, version, secrets.pinned(stored), set_up)


def _finish(gcloud: Gcloud, site: Site, config: Config, url: str) -> None:
    """Set the schedules going, try the receiver, and tell the owner what is left to do."""
    step("Schedules")
    schedules.create(gcloud, site, config)
    schedules.run_now(gcloud, site)
    config_file.prune(gcloud)
    # A source with no provider is only pulled from, and has no address.
    sources = {name: source for name, source in config.sources.items() if source.provider}
    if not gcloud.dry_run:
        _probe(gcloud, sources, url)
    if sources:
        step("Give each sender its URL:")
    for name, source in sources.items():
        say(f"#   {source.url(url, name)}")
    step("Share each spreadsheet, as an Editor, with:")
    say(f"#   {site.email(WORKER)}")
    if config.imports:
        step("Share each Drive folder with that address too, as a Viewer:")
    for name, settings in config.imports.items():
        say(f"#   https://drive.google.com/drive/folders/{settings.drive_folder} ({name})")
    step(f"Then run: {with_environment('sheethook doctor')}")


def _probe(gcloud: Gcloud, sources: Mapping[str, Source], url: str) -> None:
    """Wait for the receiver to answer for each source, and stop if it never does."""
    step("Probing the receiver")
    again = f"run {with_environment('sheethook deploy')}"
    for tries_left in reversed(range(PROBES)):
        found = [probes.receiver(url, name, source, again) for name, source in sources.items()]
        if all(finding.ok for finding in found):
            return
        if tries_left:
            gcloud.clock.sleep(PROBE_SECONDS)
    for finding in found:
        say_finding(finding)
    raise Stop("It is deployed, but the receiver is not answering as it should.")
