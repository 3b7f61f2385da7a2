"""The rules of the architecture that are about calls, which import-linter cannot see."""

import ast

import pytest

from rdco_assets_tests.support import CHECKOUT

PACKAGE = CHECKOUT / "rdco_assets"
PURE = ("report", "monitor", "execution", "sizing", "validation", "discovery", "engine", "strategy")


def users_of(names, packages):
    """The modules that call any of these by name, or reach for it as an attribute."""
    return {
        path.relative_to(PACKAGE).as_posix()
        for package in packages
        for path in (PACKAGE / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if getattr(node, "attr", None) in names or (isinstance(node, ast.Call) and ast.unparse(node.func) in names)
    }


@pytest.mark.parametrize(
    ("names", "allowed"),
    [
        ({"today", "now", "utcnow"}, set()),
        (
            {"read_text", "read_bytes", "write_text", "write_bytes"},
            {"strategy/source.py", "strategy/worker/confinement.py", "engine/compilation.py"},
        ),
    ],
    ids=["the clock", "files"],
)
def test_the_research_packages_read_no_clock_and_no_file(names, allowed):
    assert users_of(names, ["workflows"])
    assert users_of(names, PURE) <= allowed


def test_only_the_holdout_package_decrypts():
    users = users_of({"vault", "read_rows", "stored_series", "block_rows", "thaw", "open_scores"}, ["."])
    assert {user for user in users if not user.startswith("holdout/")} == set()
    assert "holdout/store/landing.py" in users
