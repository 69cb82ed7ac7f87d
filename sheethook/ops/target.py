"""Where a command acts: the deployment, or the dev stack of the working folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from sheethook.config.load import ENVIRONMENT, config_path
from sheethook.errors import WORKERS_ACCOUNT, UserError
from sheethook.ops.running import require_same_configuration

# The records of the environment with no name.
DEV_RECORD = Path(".sheethook/stack.json")
DEPLOYMENT_RECORD = Path("sheethook.deployment.json")


def dev_record() -> Path:
    """Return the path of the dev stack's record, in the state folder of the chosen environment."""
    environment = os.environ.get(ENVIRONMENT)
    return Path(f".sheethook.{environment}", DEV_RECORD.name) if environment else DEV_RECORD


def deployment_record(environment: str | None = None) -> Path:
    """Return the path of this environment's record, or else of the one that --env has chosen."""
    if environment is None:
        environment = os.environ.get(ENVIRONMENT)
    return Path(f"sheethook.{environment}.deployment.json") if environment else DEPLOYMENT_RECORD


def with_environment(command: str) -> str:
    """Return a command to suggest, with the --env of the one that is running."""
    environment = os.environ.get(ENVIRONMENT)
    return f"{command} --env {environment}" if environment else command


class Target(BaseModel):
    """The addresses that `sheethook deploy` or `sheethook dev` has recorded. It holds no secret."""

    format: Literal[1] = 1
    receiver_url: str
    worker_account: str = WORKERS_ACCOUNT
    environ: dict[str, str]  # what the functions have, to find the database and the queues
    spreadsheets: list[str] = []  # of a deployment, so that no other environment takes them

    def save(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=2) + "\n")

    @classmethod
    def find(cls, *, local: bool) -> "Target":
        """Read the record of the dev stack, or of the deployment, from the working folder.

        Raises UserError if the dev stack runs another configuration than the command would use.
        """
        path = dev_record() if local else deployment_record()
        again = with_environment("sheethook dev" if local else "sheethook deploy")
        try:
            target = cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            otherwise = "" if local else ", or add --local for the dev stack"
            advice = f"Run {again}{otherwise}."
            raise UserError(f"There is no {path} in this folder. {advice}") from None
        except (OSError, ValidationError):
            raise UserError(f"{path} cannot be read. Run {again} to write it again.") from None
        if local:
            require_same_configuration(config_path(), path.parent, target.receiver_url)
        return target

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Set this target's environment variables for the block, and then restore the old ones.

        Google's clients read them from nowhere else, and gRPC does so at a client's first call.
        """
        before = {name: os.environ.get(name) for name in self.environ}
        os.environ.update(self.environ)
        try:
            yield
        finally:
            for name, value in before.items():
                if value is None:
                    del os.environ[name]
                else:
                    os.environ[name] = value
