"""The public interface is read through `help()`, so its docstrings must be complete and their examples must run."""

import doctest
import inspect
import pkgutil
import re
import shutil
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

from rdco_assets.core.market import Inputs, Market
from rdco_assets.core.tape import Tape
from rdco_assets_tests import direct
from rdco_assets_tests.released import interface
from rdco_assets_tests.support import User

# Each public module, with the fixtures that its examples need. An example sees those by name, and the names that its
# own file defines. It has to import anything else.
MODULES = {
    "rdco_assets": ["market"],
    "rdco_assets.api": ["api"],
    "rdco_assets.indicators": ["market"],
    "rdco_assets.core.tape": [],
    "rdco_assets.discovery.ensembles": ["market"],
    "rdco_assets.engine.benchmarks": ["tape"],
    "rdco_assets.engine.fills": [],
    "rdco_assets.engine.portfolio": ["tape"],
    "rdco_assets.engine.schedule": ["tape"],
    "rdco_assets.engine.settings": [],
    "rdco_assets.engine.simulate": ["tape"],
    "rdco_assets.execution.planner": ["tape"],
}
RELEASED = [interface.full_name(name) for name in interface.python_names(interface.released())]
DATES = np.array(["2024-01-31", "2024-02-01", "2024-02-02", "2024-02-05"], dtype="datetime64[D]")


@pytest.fixture
def market():
    """The one that `Market`'s docstring shows."""
    close, vix = np.array([[1, 1], [2, 0.5], [3, 1], [1.5, 2]]), np.array([14.0, 13.0, 15.0, 30.0])
    inputs = Inputs(*[close] * 4, np.ones((4, 2)), np.ones((4, 2)), np.ones(4), np.zeros(4), {"vix": vix})
    return Market(pd.DatetimeIndex(DATES), pd.Index(["A", "B"]), inputs)


@pytest.fixture
def tape():
    """The one that `Tape`'s docstring builds."""
    close, unknown = np.array([[100.0, 50], [100, 50], [110, 50], [99, 50]]), np.full((4, 2), np.nan)
    return Tape(DATES, ("A", "B"), unknown, unknown, unknown, close, np.zeros((4, 2)), np.zeros(4))


@pytest.fixture(scope="session")
def example_workspace(sealed_original, tmp_path_factory):
    """The one that `api`'s docstring describes: `swept`, with a second horizon so that it has an ensemble."""
    user = User(shutil.copytree(sealed_original.root, tmp_path_factory.mktemp("examples") / "workspace"))
    config = user.root / "rdco.toml"
    config.write_text(config.read_text().replace('["daily"]', '["daily", "weekly"]'))
    direct.run(user)
    return user.root


@pytest.fixture
def api(example_workspace, tmp_path, monkeypatch):
    """The module, at work in a fresh copy of that workspace."""
    root = shutil.copytree(example_workspace, tmp_path / "workspace")
    monkeypatch.setenv("RDCO_WORKSPACE", str(root))
    monkeypatch.chdir(root)
    return import_module("rdco_assets.api")


def released_members(owner):
    return {name.rpartition(".")[2] for name in RELEASED if name.rpartition(".")[0] == owner}


def public_objects(module):
    """The module's released or exported functions and classes, by full name."""
    names = released_members(module) | set(getattr(import_module(module), "__all__", ()))
    objects = {f"{module}.{name}": pkgutil.resolve_name(f"{module}.{name}") for name in sorted(names)}
    return {name: value for name, value in objects.items() if not inspect.ismodule(value)}


def doctests(module):
    """One for each docstring with examples, in the module and in what it exports from others."""
    imported = import_module(module)
    reexported = [value for value in public_objects(module).values() if inspect.getmodule(value) is not imported]
    for documented in (imported, *reexported):
        home = inspect.getmodule(documented)
        own = {name: value for name, value in vars(home).items() if inspect.getmodule(value) is home}
        yield from (test for test in doctest.DocTestFinder().find(documented, globs=own) if test.examples)


def documented_names(value):
    """The names in a docstring's Parameters and Attributes sections."""
    sections = re.findall(r"(?ms)^(?:Parameters|Attributes)\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.getdoc(value) or "")
    entries = re.findall(r"(?m)^(\w+(?:, \w+)*) : ", "".join(sections))
    return {name for entry in entries for name in entry.split(", ")}


def omissions(name, value, members=()):
    """What `help(value)` leaves out. `members` are the public methods, properties and attributes of a class."""
    documented = documented_names(value)
    if not value.__doc__:
        yield f"{name} has no docstring"
    for parameter in interface.parameters(value):
        if parameter.name not in documented:
            yield f"{name} does not document {parameter.name}"
    for member in sorted(members):
        part = getattr(value, member)
        if inspect.isroutine(part) or isinstance(part, property):
            yield from omissions(f"{name}.{member}", part)
        elif member not in documented:
            yield f"{name} does not document {member}"


@pytest.mark.parametrize("module", MODULES)
def test_every_parameter_and_attribute_is_documented(module):
    objects = public_objects(module)
    assert objects
    assert [line for name, value in objects.items() for line in omissions(name, value, released_members(name))] == []


@pytest.mark.parametrize("module", MODULES)
def test_every_function_and_class_has_an_example(module):
    examples = doctest.DocTestParser().get_examples
    assert [name for name, value in public_objects(module).items() if not examples(value.__doc__ or "")] == []
    assert list(doctests(module))


@pytest.mark.parametrize(
    ("module", "test"),
    [
        pytest.param(module, test, id=test.name, marks=[pytest.mark.slow] * test.name.startswith("rdco_assets.api."))
        for module in MODULES
        for test in doctests(module)
    ],
)
def test_the_examples_print_what_they_show(module, test, request):
    test.globs |= {name: request.getfixturevalue(name) for name in MODULES[module]}
    report = []
    assert not doctest.DocTestRunner(verbose=False).run(test, out=report.append).failed, "".join(report)


def test_omissions_are_found():
    class Rule:
        """A rule.

        Attributes
        ----------
        fast, slow : int

        Returns
        -------
        band : float
        """

        fast = slow = band = 1

        def weights(self, market):
            pass

    assert list(omissions("Rule", Rule, ["fast", "slow", "band", "weights"])) == [
        "Rule does not document band",
        "Rule.weights has no docstring",
        "Rule.weights does not document market",
    ]
