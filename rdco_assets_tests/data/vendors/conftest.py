import os

import httpx
import pytest

from rdco_assets.data.vendors import yahoo
from rdco_assets.data.vendors.settings import FetchSettings
from rdco_assets.data.vendors.source import Connection
from rdco_assets_tests.data.vendors.services import KEYS, Server, Time, Yahoo


@pytest.fixture(autouse=True)
def _no_real_service(monkeypatch):
    """Fails a test, before anything is sent, if it would use a vendor's own address or yfinance."""
    send = httpx.Client.send

    def guarded(client, request, **options):
        if request.url.host != "127.0.0.1":
            pytest.fail(f"{request.url.host} would have been asked")
        return send(client, request, **options)

    monkeypatch.setattr(httpx.Client, "send", guarded)
    monkeypatch.setattr("requests.adapters.HTTPAdapter.send", lambda *_, **__: pytest.fail("the SDK sent a request"))
    monkeypatch.setattr(yahoo, "history", lambda *_: pytest.fail("yfinance would have been called"))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def time():
    return Time()


@pytest.fixture
def connection(server, time, tmp_path):
    settings = FetchSettings(addresses=server.addresses, contact="owner@example.com")
    with httpx.Client(verify=False) as client:  # Certificates are slow to load, and loopback has none.
        yield Connection(settings, time.clock, client, tmp_path)


@pytest.fixture
def yfinance(monkeypatch, time):
    monkeypatch.setattr(yahoo, "history", fake := Yahoo(time))
    return fake
