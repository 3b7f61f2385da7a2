import json
import re

import pytest

from rdco_assets.workflows.data.fetching import sources
from rdco_assets_tests.data.vendors.conftest import _no_real_service, connection, server, time, yfinance
from rdco_assets_tests.support import User

__all__ = ["_no_real_service", "connection", "server", "time", "yfinance"]


@pytest.fixture
def configure(server, time, monkeypatch):
    """Rewrites a workspace's `[fetch]` sections so that every source is on loopback, and stops the clock."""
    monkeypatch.setattr(sources, "Clock", lambda: time.clock)

    def write(user, surface=None, **settings):
        path = user.root / "rdco.toml"
        text = f"[surfaces.main]\n{surface}\n" if surface else path.read_text()
        lines = [re.sub(r"(?ms)^\[fetch.*?(?=^\[|\Z)", "", text)]
        for section, values in {"fetch": settings, "fetch.addresses": server.addresses}.items():
            lines += [f"[{section}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items())]
        path.write_text("\n".join(lines))
        return user

    return write


@pytest.fixture
def user(tmp_path, configure, yfinance):
    """A workspace as `rdco init` leaves it, but for the addresses."""
    new = User(tmp_path / "workspace")
    new.run("init", new.root)
    return configure(new)
