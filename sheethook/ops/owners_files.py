"""The owner's files: the configuration, and the custom jobs that it names."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from sheethook.digest import digest

# Finds the file in `run = "rates.py:step"`, even in a configuration that does not load.
_JOB_FILE = re.compile(rb"""["']((?:[\w\x80-\xff-]+/)*[\w\x80-\xff-]+\.py):""")


@dataclass(frozen=True)
class OwnersFiles:
    """What the files held at one moment. One that cannot be read counts as empty."""

    path: Path  # of the configuration
    settings: bytes
    jobs: dict[str, bytes]  # by their paths from the configuration's folder

    @classmethod
    def read(cls, path: Path) -> "OwnersFiles":
        settings = _content(path)
        jobs = {}
        for found in _JOB_FILE.findall(settings):
            name = found.decode(errors="replace")
            jobs[name] = _content(path.parent / name)
        return cls(path, settings, jobs)

    @property
    def fingerprint(self) -> str:
        """A digest of their contents, wherever they are."""
        return digest(*(content.hex() for content in [self.settings, *self.jobs.values()]))

    def copy_to(self, path: Path) -> None:
        """Write the configuration there, after its jobs. No reader sees half of a file."""
        for name, content in self.jobs.items():
            replace_file(path.parent / name, content)
        replace_file(path, self.settings)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(content)
    os.replace(draft, path)


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""
