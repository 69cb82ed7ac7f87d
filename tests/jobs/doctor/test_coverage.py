"""doctor --live sends every kind of request, and calls every method, that the product has.

If this fails, add an experiment as sheethook/jobs/doctor/live/__init__.py says.
"""

import ast
import json
import traceback

import pytest
from googleapiclient import discovery_cache
from googleapiclient.http import HttpRequest

from sheethook.jobs.doctor.checks import WorkerChecks
from tests.support.doctor import checkup, failed
from tests.support.paths import ROOT
from tests.support.world import World

pytestmark = pytest.mark.slow
APIS = [("sheets", "v4"), ("drive", "v3")]


def discovery(name, version):
    return json.loads(discovery_cache.get_static_doc(name, version))


@pytest.fixture(scope="module")
def product():
    """The syntax tree of each module, but for the stand-ins and the doctor's."""
    trees = {}
    for path in (ROOT / "sheethook").rglob("*.py"):
        if (
            not path.relative_to(ROOT / "sheethook")
            .as_posix()
            .startswith(("local/", "jobs/doctor/"))
        ):
            trees[path] = ast.parse(path.read_text())
    return trees


@pytest.fixture(scope="module")
def sent():
    """The kinds of request that a live test sends, and each (file, function, method) it calls."""
    kinds, calls = set(), set()
    execute = HttpRequest.execute

    def spy(request, **options):
        method = request.methodId.rpartition(".")[2]
        for frame in traceback.extract_stack():
            calls.add((frame.filename, frame.name, method))
        for one in json.loads(request.body or "{}").get("requests", []):
            kinds.update(one)
        return execute(request, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HttpRequest, "execute", spy)
        patch.setattr(WorkerChecks, "_try_tabs", lambda *_: [])  # a user may have no tab yet
        assert failed(checkup(World(), live=True)) == []
    return kinds, calls


def method_names(resource):
    names = set(resource.get("methods", {}))
    for inner in resource.get("resources", {}).values():
        names |= method_names(inner)
    return names


def client_calls(tree, names):
    """Yield each function that calls one of the client's methods, with that method's name."""
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for function in functions:
        for node in ast.walk(function):
            is_method = isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
            if is_method and not node.args:  # the client takes only keywords
                name = node.func.attr.removesuffix("_media")
                if name in names:
                    yield function.name, name


def test_every_kind_of_request_that_the_product_names_is_sent(product, sent):
    kinds = discovery("sheets", "v4")["schemas"]["Request"]["properties"].keys()
    named = set()
    for tree in product.values():
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and node.value in kinds:
                named.add(node.value)
    assert {"addChart", "updateTable"} <= named
    assert named - sent[0] == set()


def test_every_call_that_the_product_makes_to_sheets_or_drive_is_made(product, sent):
    names = set().union(*(method_names(discovery(*api)) for api in APIS))
    made = set()
    for path, tree in product.items():
        if "google_api.service(" in path.read_text():
            made |= {(str(path), *call) for call in client_calls(tree, names)}
    assert {"get", "search", "batchUpdateByDataFilter"} <= {method for *_, method in made}
    assert made - sent[1] == set()
