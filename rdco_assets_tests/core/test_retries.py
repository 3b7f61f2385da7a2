import pytest

from rdco_assets.core.retries import with_retries


def run(outcomes, slept, wait_seconds=lambda error, earlier_retries: 2**earlier_retries):
    """Raises each error in `outcomes` in turn, and then succeeds."""

    def request():
        if outcomes:
            raise outcomes.pop(0)
        return "done"

    return with_retries(request, {TimeoutError: 2, ConnectionError: 1}, wait_seconds, slept.append)


def test_each_type_of_error_has_its_own_count_and_the_waits_run_on():
    slept = []
    assert run([TimeoutError(), ConnectionError(), TimeoutError()], slept) == "done"
    assert slept == [1, 2, 4]


@pytest.mark.parametrize("last", [ConnectionError(), ValueError(), KeyboardInterrupt()], ids=repr)
def test_an_error_with_no_retry_left_is_raised_as_it_is(last):
    slept = []
    with pytest.raises(type(last)) as raised:
        run([ConnectionError("key"), last], slept)
    assert (raised.value, last.__context__, last.__cause__, slept) == (last, None, None, [1])


def test_the_wait_sees_the_error_and_is_asked_only_before_a_retry():
    slept = []
    with pytest.raises(TimeoutError):
        run([TimeoutError(7), TimeoutError(3), TimeoutError()], slept, lambda error, _: error.args[0])
    assert slept == [7, 3]


def test_a_wait_that_raises_ends_the_retries_with_nothing_chained():
    def refuse(error, earlier_retries):
        raise ValueError("too long")

    slept = []
    with pytest.raises(ValueError, match="too long") as raised:
        run([TimeoutError("key")], slept, refuse)
    assert (raised.value.__context__, slept) == (None, [])
