"""A shell into which a test pastes the commands of the docs, as a reader would."""

import os
import signal
import subprocess
from contextlib import suppress

from tests.support.person import Person
from tests.support.processes import COMMAND, ENVIRON, eventually, free_ports, http

DONE = "-- done --"


class Terminal:
    """One bash, which ends at the first command that fails. It has `sheethook` on its PATH.

    The docs' ports, 8080 for `sheethook dev` and 9000 for a mock, are replaced by free ones.
    """

    def __init__(self, folder, **environ):
        self.port = free_ports()
        self.mock_port = eventually(self._another_port)
        self._log = folder / "terminal.log"
        path = f"{COMMAND.parent}{os.pathsep}{ENVIRON['PATH']}"
        with self._log.open("w") as log:
            self._bash = subprocess.Popen(
                ["bash", "-e"],
                cwd=folder,
                env=ENVIRON | {"PATH": path, "NO_GCE_CHECK": "true"} | environ,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                text=True,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        with suppress(ProcessLookupError):
            os.killpg(self._bash.pid, signal.SIGKILL)  # with what it left in the background
        self._bash.communicate()

    def _another_port(self):
        port = free_ports()
        return port if abs(port - self.port) >= 4 else None

    def with_own_ports(self, text):
        text = text.replace("9000", str(self.mock_port)).replace(":8080", f":{self.port}")
        return text.replace("sheethook dev", f"sheethook dev --port {self.port}")

    @property
    def printed(self):
        return self._log.read_text()

    def paste(self, commands):
        """Run the commands, and return what was printed meanwhile."""
        start = len(self.printed)
        self._bash.stdin.write(f"{{\n{self.with_own_ports(commands)}\n}} </dev/null\necho {DONE}\n")
        self._bash.stdin.flush()
        self.wait_for(lambda: DONE in self.printed[start:])
        return self.printed[start:]

    def wait_for(self, condition):
        eventually(lambda: condition() or self._bash.poll() is not None, pause=0.2)
        assert self._bash.poll() is None, self.printed

    def person(self, spreadsheet):
        """Return someone who looks at a spreadsheet of `sheethook dev`."""

        def as_owner(method, path, body):
            url, headers = f"http://127.0.0.1:{self.port + 1}{path}", {"X-Sheethook-Owner": "1"}
            reply = http.request(method, url, data=body, headers=headers, timeout=30)
            return reply.status_code, reply.content

        return Person(as_owner, spreadsheet)
