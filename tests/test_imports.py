"""Each part of the package imports only from those before it, and nothing imports a test."""

import ast
from functools import cache

import pytest

from tests.support.paths import ROOT

# The order of docs/internals/README.md. The modules of one entry may import each other.
PARTS = [
    (
        "allocator",
        "batching",
        "clock",
        "digest",
        "errors",
        "exact_json",
        "logs",
        "threads",
        "words",
    ),
    ("values",),
    ("senders",),
    ("config",),
    ("intake",),
    ("rows",),
    ("files",),
    ("cloud",),
    ("store",),
    ("apis",),
    ("sheet",),
    ("engine",),
    ("tables",),
    ("api",),
    ("jobs",),
    ("admission", "ping", "receiver", "worker", "functions"),
    ("ops",),
    ("local",),
    ("terminal",),
    ("infra",),  # which is in the package only in a wheel
    ("cli",),
]
PLACE = {name: number for number, names in enumerate(PARTS) for name in names}
MODULES = sorted(path for path in (ROOT / "sheethook").rglob("*.py") if path.stem != "__init__")


def part_of(path):
    return path.relative_to(ROOT / "sheethook").with_suffix("").parts[0]


@cache
def imported_by(path):
    """Return each dotted name that a module imports, inside its functions too."""
    names = []
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return names


def parts_imported_by(path):
    return {name.split(".")[1] for name in imported_by(path) if name.startswith("sheethook.")}


@pytest.mark.slow
def test_each_part_imports_only_from_those_before_it():
    upward = []
    for path in MODULES:
        for part in parts_imported_by(path):
            if PLACE[part] > PLACE[part_of(path)]:
                upward.append(f"{path.relative_to(ROOT)} imports {part}")
    assert upward == []


def test_the_deployment_scripts_import_no_command():
    scripts = sorted((ROOT / "infra").glob("*.py"))
    assert scripts
    assert [path.name for path in scripts if "cli" in parts_imported_by(path)] == []


@pytest.mark.slow
@pytest.mark.parametrize("library", ["typer", "rich"])
def test_only_the_commands_print_or_exit(library):
    users = set()
    for path in MODULES:
        if any(name.split(".")[0] == library for name in imported_by(path)):
            users.add(part_of(path))
    assert users
    assert users <= {"cli", "terminal"}


def test_no_test_module_is_imported():
    found = []
    for path in [*(ROOT / "tests").rglob("*.py"), *(ROOT / "bench").rglob("*.py")]:
        for name in imported_by(path):
            if any(part.startswith("test_") for part in name.split(".")):
                found.append(f"{path.relative_to(ROOT)} imports {name}")
    assert found == []
