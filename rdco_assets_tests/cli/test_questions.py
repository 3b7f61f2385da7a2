"""At a terminal, whatever spends something shows its cost and waits for a yes."""

import io

import pytest

from rdco_assets_tests import direct


class Terminal(io.StringIO):
    def isatty(self):
        return True


def declined(user, *command):
    """What the command showed before it was answered no. The ledger must be as it was."""
    before = user.sql("FROM ledger")
    result = user.attempt(*command, stdin=Terminal("n\n"))
    assert (result.code, "Cancelled" in result.err) == (1, True)
    assert user.sql("FROM ledger") == before
    return result.out + result.err


def test_seal(imported):
    assert "with a budget of 5 queries" in declined(imported, "seal")


def test_run(sealed):
    assert "adds 8 trials, taking N from 0 to 8" in declined(sealed, "run")


def test_submit(swept):
    assert "spends 1 of the 5 left" in declined(swept, "holdout", "submit", direct.survivors(swept)[0])


def test_deploy(passed):
    assert "<- as it would trade" in declined(passed, "deploy", passed.events("submitted")[0]["trial_id"])


@pytest.mark.parametrize("answer", ["n", "", "y"])
def test_a_look_is_given_only_on_a_yes(sealed, answer):
    result = sealed.attempt("holdout", "view", "--reason", "r", "--owner", "o", stdin=Terminal(answer + "\n"))
    assert "The block is burned" in result.err
    assert ("IDX,2010-03-01" in result.out, len(sealed.events("viewed"))) == (answer == "y", answer == "y")
