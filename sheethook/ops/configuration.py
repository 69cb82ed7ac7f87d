"""The configuration that a command acts on."""

from pathlib import Path

from sheethook.config.load import ConfigError, config_path, jobs_folder, load
from sheethook.config.mistakes import suggest
from sheethook.config.schema import Config
from sheethook.errors import UserError


def configuration(source: str | None = None, *, strict: bool = False) -> Config:
    """Load the configuration, and make sure that it has `source`, if one is named."""
    config = configuration_at(config_path(), strict=strict)
    if source is not None and source not in config.sources:
        raise UserError(f"There is no source {source}. {suggest(source, config.sources)}")
    return config


def configuration_at(path: Path, *, strict: bool = False) -> Config:
    """Load this file, or raise a UserError. With `strict`, its jobs' files are checked too."""
    try:
        config = load(path, strict=strict)
    except ConfigError as error:
        raise UserError(str(error)) from error
    if strict:
        require_valid_python(config, jobs_folder(path))
    return config


def require_valid_python(config: Config, folder: Path) -> None:
    """Raise a UserError, with its line, at a custom job's file that Python cannot read."""
    for job in config.jobs.values():
        file = folder / job.file
        try:
            compile(file.read_bytes(), file, "exec")
        except SyntaxError as error:
            raise UserError(f"{file}:{error.lineno or 1}: {error.msg}") from None
        except OSError as error:
            raise UserError(f"{file}: {error.strerror}.") from None
        except ValueError:  # as some versions of Python say of a zero byte
            raise UserError(f"{file}: is not UTF-8 text. Save it again as UTF-8.") from None


def chosen_sources(config: Config, source: str | None) -> list[str]:
    """Return the source that was named, or else all of them."""
    return [source] if source else list(config.sources)
