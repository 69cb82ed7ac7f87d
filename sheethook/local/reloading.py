"""Keeps a dev stack running the owner's files as they are saved."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sheethook.config.load import config_path
from sheethook.config.schema import Config
from sheethook.errors import UserError
from sheethook.local import saved
from sheethook.local.stack import Stack
from sheethook.ops.check_stored import OpenDevDatabase, stop_at_local_obstacles
from sheethook.ops.configuration import configuration_at, require_valid_python
from sheethook.ops.owners_files import OwnersFiles

# Files are read, since some ways of saving keep the time and the size. They count as saved once
# two readings agree, since an editor may first empty a file, or move it away.
LOOK_SECONDS = 0.2


@dataclass(frozen=True)
class Reloaded:
    """The stack runs the files as they were saved."""

    path: Path
    before: Config
    has_old_job: bool  # one is still under way with the settings from before


@dataclass(frozen=True)
class Refused:
    """The saved files cannot be used, and the stack goes on as it was."""

    mistake: str


def usable(files: OwnersFiles, open_database: OpenDevDatabase = saved.database) -> Config:
    """Return the files' configuration. Raises UserError if the dev stack could not run it."""
    config = configuration_at(files.path)
    require_valid_python(config, files.path.parent)
    stop_at_local_obstacles(config, open_database, files.path)
    return config


def follow(
    stack: Stack, files: OwnersFiles, environ: dict[str, str]
) -> Iterator[Reloaded | Refused]:
    """Reload the stack at each save, for ever, and yield what came of it.

    `files` are those that it began with, and `environ` is from before it began.
    """
    handled = last_seen = files
    while True:
        time.sleep(LOOK_SECONDS)
        seen = OwnersFiles.read(config_path(environ))
        is_settled = seen == last_seen
        last_seen = seen
        if not is_settled or seen == handled:
            continue
        outcome = _reload(stack, seen)
        if outcome:
            handled = seen
            yield outcome


def _reload(stack: Stack, files: OwnersFiles) -> Reloaded | Refused | None:
    """Run these files if they can be used. Return None if they changed while being checked."""
    try:
        config = usable(files, lambda state: stack.database)
    except UserError as error:
        stack.refuse(files, str(error))
        return Refused(str(error))
    if OwnersFiles.read(files.path) != files:
        return None
    before = stack.config
    is_everywhere = stack.reload(config, files)
    return Reloaded(files.path, before, has_old_job=not is_everywhere)
