"""Whether what is stored can follow a configuration, and what its existing tabs would get."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import SystemRandom

from sheethook.cloud.firestore import Database
from sheethook.config.load import config_path
from sheethook.config.schema import Config
from sheethook.config.tables import Table
from sheethook.errors import UserError
from sheethook.ops import adoption, remote
from sheethook.ops.check import NO_WORKER, SeenTabs, TablePlan, unseen_plan
from sheethook.ops.target import Target, deployment_record, dev_record
from sheethook.store.doctor import DoctorReport, TabHeader
from sheethook.store.events import Events
from sheethook.tables import settings_changes

# Opens the database in a dev stack's folder. The caller brings it, since local/ comes after ops/.
OpenDevDatabase = Callable[[Path], Database | None]


def compare(config: Config, open_dev_database: OpenDevDatabase, *, local: bool) -> SeenTabs:
    """Raise a UserError at a change that the stored rows cannot follow, or look at the tabs."""
    try:
        return _compare(config, open_dev_database, local=local)
    except remote.FAILURES as error:
        return SeenTabs({}, remote.explained(error, local=local))


def stop_at_local_obstacles(config: Config, open_dev_database: OpenDevDatabase, file: Path) -> None:
    """Raise a UserError at a change of settings that the dev stack's rows cannot follow."""
    if db := open_dev_database(dev_record().parent):
        advice = f"To try it on an empty spreadsheet instead, delete {dev_record().parent}/."
        _stop_at_obstacles(config, db, file, f"{advice} Stop sheethook dev first.")


def _stop_at_obstacles(config: Config, db: Database, file: Path, *advice: str) -> None:
    obstacles = settings_changes.obstacles(config, Events(db, SystemRandom()))
    if obstacles:
        lines = [f"{file}: {obstacle}" for obstacle in obstacles]
        raise UserError("\n".join([*lines, *advice]))


def _compare(config: Config, open_dev_database: OpenDevDatabase, *, local: bool) -> SeenTabs:
    record = dev_record() if local else deployment_record()
    has_target = record.exists()
    if local or not has_target:
        stop_at_local_obstacles(config, open_dev_database, config_path())
    if not has_target:
        return NO_WORKER
    target = Target.find(local=local)
    if not local:
        with target.applied():
            _stop_at_obstacles(config, remote.database(), config_path())
    report = adoption.ask(config, target)
    return SeenTabs(_plans(config, report), _why_not_all(config, report))


def _plans(config: Config, report: DoctorReport) -> dict[str, TablePlan]:
    plans = {}
    for source in config.sources:
        tabs = report.tabs.get(config.spreadsheet_of(source))
        if tabs is not None:
            for table in config.tables_of(source):
                plans[table.name] = _plan(table, tabs)
    return plans


def _plan(table: Table, tabs: list[TabHeader]) -> TablePlan:
    plan = adoption.plan(table, adoption.find(tabs, table.label))
    return replace(unseen_plan(table), adoption=plan, words=adoption.worded(table, plan))


def _why_not_all(config: Config, report: DoctorReport) -> str | None:
    """Return why the worker did not see every spreadsheet, or None if it did."""
    spreadsheets = {config.spreadsheet_of(name) for name in config.sources} - {""}
    if spreadsheets <= report.tabs.keys():
        return None
    if report.findings:
        return report.findings[0].fix
    return "The worker lacks a spreadsheet of this file."
