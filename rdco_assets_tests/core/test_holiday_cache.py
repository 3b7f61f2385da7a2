from datetime import date
from unittest import mock

import numpy as np
import pytest

from rdco_assets.core import exchange

GOOD_FRIDAY, HURRICANE, ORDINARY = date(2012, 4, 6), date(2012, 10, 29), date(2012, 10, 31)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(exchange, "cache_from_source", lambda _: tmp_path / "cache" / "exchange.pyc")
    (tmp_path / "cache").mkdir()
    return tmp_path / "cache"


def assert_right():
    days = [GOOD_FRIDAY, HURRICANE, ORDINARY]
    found = [np.is_busday(days, busdaycal=own).tolist() for own in exchange.calendars.__wrapped__()]
    assert found == [[False, True, True], [False, False, True]]


def test_the_library_is_asked_once_for_each_of_its_versions(folder, monkeypatch):
    with mock.patch.object(exchange, "_holidays", wraps=exchange._holidays) as asked:
        assert_right()
        assert_right()
        assert asked.call_count == 1
        monkeypatch.setattr(exchange, "version", lambda _: "99")
        assert_right()
        assert asked.call_count == 2


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[:500], lambda old: old[:4000] + bytes(99) + old[4099:]]
)
def test_a_damaged_file_is_not_believed(folder, damage):
    assert_right()
    [file] = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert_right()


def test_a_file_that_lacks_the_closures_is_not_believed(folder):
    assert_right()
    [file] = folder.iterdir()
    np.savez(file, regular=np.array([GOOD_FRIDAY], "datetime64[D]"))
    assert_right()


def test_a_folder_that_cannot_be_written_is_no_fault(folder):
    folder.rmdir()
    assert_right()
