"""Which configuration a dev stack is running, so that no command acts on it with another."""

import os
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from sheethook.config.schema import Config
from sheethook.errors import UserError
from sheethook.ops.owners_files import OwnersFiles, replace_file

FILE = "running.json"  # in the stack's folder, and written anew at each start
PATIENCE_SECONDS = 20  # a reload takes under one, unless it waits for a job
RESTART = "Export it, and start sheethook dev again, which keeps its rows."


class Running(BaseModel):
    """What a dev stack made of the owner's files when they were last saved."""

    file: Path  # the configuration that it watches
    fingerprint: str  # of the files that it runs
    unset: dict[str, str] = {}  # the secrets that it was started without, with what comes of it
    refused: str = ""  # the fingerprint of later files that it could not use
    mistake: str = ""  # why not

    @classmethod
    def of(cls, config: Config, files: OwnersFiles) -> "Running":
        """Return the note that this process runs these files."""
        unset = _unset_secrets(config)
        return cls(file=files.path.resolve(), fingerprint=files.fingerprint, unset=unset)

    @property
    def warnings(self) -> list[str]:
        """A few sentences for each secret that the stack lacks."""
        return [f"{name} is not set, so {result}. {RESTART}" for name, result in self.unset.items()]

    def save(self, state: Path) -> None:
        replace_file(state / FILE, self.model_dump_json().encode())

    @classmethod
    def read(cls, state: Path) -> "Running | None":
        try:
            return cls.model_validate_json((state / FILE).read_bytes())
        except (OSError, ValidationError):
            return None


def _unset_secrets(config: Config) -> dict[str, str]:
    """Return what does not work, by the variable that this process lacks."""
    unset = {}
    for variable, section in config.job_secrets.items():
        if not os.environ.get(variable, "").strip():
            unset[variable] = f"{section} cannot run"
    for name, message in config.messages.items():
        for variable in unset.keys() & message.variables:
            unset[variable] = f"the message {name} waits unsent"
    for name, source in config.webhook_sources.items():
        if not (source.is_public or source.secrets(os.environ)):
            unset[source.secret_env[0]] = f"the source {name} answers 503"
    return unset


def require_same_configuration(path: Path, state: Path, receiver_url: str) -> None:
    """Wait for the stack to load the file as it now is. Raise a UserError if it does not.

    A stack that has stopped is left for the command itself to find.
    """
    give_up = time.monotonic() + PATIENCE_SECONDS
    while running := Running.read(state):
        fingerprint = OwnersFiles.read(path).fingerprint
        if fingerprint == running.fingerprint or not _is_listening(receiver_url):
            return
        if path.resolve() != running.file:
            raise UserError(
                f"The dev stack runs {running.file}, but this command would use {path}. "
                "Give both the same SHEETHOOK_CONFIG."
            )
        if fingerprint == running.refused:
            raise UserError(
                f"The dev stack still runs an earlier {path}. First mend this:\n{running.mistake}"
            )
        if time.monotonic() > give_up:
            raise UserError(f"The dev stack has not loaded {path}. Is sheethook dev running?")
        time.sleep(0.1)


def _is_listening(url: str) -> bool:
    address = urlsplit(url)
    try:
        socket.create_connection((address.hostname, address.port or 80), timeout=1).close()
    except OSError:
        return False
    return True
