"""Commands given out of order, or on a workspace with a typo, say so once and change nothing."""

import pytest

from rdco_assets_tests.support import SEAL_DATE, User


def refused_without_change(user, *arguments):
    before = user.files()
    message = user.refused(*arguments)
    assert user.files() == before
    return message


@pytest.mark.parametrize("command", [["status"], ["run"], ["seal"], ["import", "x.csv"], ["sql", "SELECT 1"], ["ui"]])
def test_outside_a_workspace(tmp_path, command):
    assert "rdco init" in refused_without_change(User(tmp_path), *command)


def test_before_any_import(tmp_path):
    user = User(tmp_path)
    user.run("init", tmp_path)
    assert "rdco import" in refused_without_change(user, "seal", "--yes")
    assert "already a workspace" in refused_without_change(user, "init", tmp_path)
    assert user.status().items() >= {"as_of": None, "train_end": None, "trials": 0, "blocks": []}.items()


@pytest.mark.parametrize(
    "command", [["run"], ["report"], ["audit", "SYN"], ["explain", "t12345"], ["holdout", "submit", "t12345", "--yes"]]
)
def test_before_the_seal(imported, command):
    assert "rdco seal" in refused_without_change(imported, *command)


def test_a_seal_needs_a_yes(imported):
    assert "--yes" in refused_without_change(imported, "seal")


def test_before_the_first_run(sealed):
    assert "rdco run" in refused_without_change(sealed, "report")
    assert "rdco run" in refused_without_change(sealed, "explain", "t12345")


def test_after_the_first_trial_the_seal_stands(swept):
    assert "cannot be redone" in refused_without_change(swept, "seal", "--yes")


@pytest.mark.parametrize(("day", "cause"), [("2010-01-04", "never moves back"), ("2999-01-01", "in the future")])
def test_the_date_cannot_be_rewound_or_pass_today(sealed, day, cause):
    assert cause in refused_without_change(sealed, "run", "--as-of", day)
    assert sealed.status()["as_of"] == SEAL_DATE


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"more": "[engine]\nbnad = 0.1"}, "Did you mean band?"),
        ({"strategies": ["tremd"]}, "Did you mean trend?"),
        ({"symbols": ["SYM"]}, "Did you mean SYN?"),
    ],
)
def test_a_typo_in_the_configuration(sealed, settings, cause):
    sealed.configure(**settings)
    assert cause in refused_without_change(sealed, "run", "--as-of", "2020-01-02")


def test_a_typo_in_only(sealed):
    assert "Did you mean trend?" in refused_without_change(sealed, "run", "--only", "trned")


@pytest.mark.parametrize(
    "command", [["frobnicate"], ["run", "--as-of", "soon"], ["explain"], ["seal", "--studied", "x"]]
)
def test_bad_usage_exits_2(imported, command):
    assert imported.attempt(*command).code == 2
