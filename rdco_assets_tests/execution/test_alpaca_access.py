"""No test here can connect: the address check is pure, and sockets are disabled around the broker."""

import socket
import subprocess
import sys

import pytest

from rdco_assets.core.errors import ConfigError
from rdco_assets.execution.alpaca import AlpacaBroker
from rdco_assets.execution.alpaca_access import AlpacaAccess, paper_origin
from rdco_assets.execution.settings import PAPER_URL, TradingSettings

KEYS = {"APCA_API_KEY_ID": "PKEXAMPLE", "APCA_API_SECRET_KEY": "hush-hush"}
LIVE = "https://api.alpaca.markets"


@pytest.fixture(autouse=True)
def _no_sockets(monkeypatch):
    def forbidden(*_, **__):
        pytest.fail("something tried to connect")

    monkeypatch.setattr(socket.socket, "connect", forbidden)
    monkeypatch.setattr(socket, "getaddrinfo", forbidden)


@pytest.mark.parametrize(
    "address",
    [
        LIVE,
        "",
        "paper-api.alpaca.markets",
        "http://paper-api.alpaca.markets",
        f"{PAPER_URL}.example.com",
        f"{PAPER_URL}@api.alpaca.markets",
        f"{PAPER_URL}\\@api.alpaca.markets",
        f"{PAPER_URL}:8443",
        f"{PAPER_URL}\n",
        f"{PAPER_URL}/../x",
        f"{LIVE}/{PAPER_URL}",
        f"{LIVE}#{PAPER_URL}",
        "https://me:hush-hush@paper-api.alpaca.markets",
        "https://paper-api.alpaca.mar\N{KELVIN SIGN}ets",
        "http://127.0.0.1.example.com",
        "http://127.0.0.1:80@example.com",
        "http://localhost:99999",
        "http://192.0.2.1",
    ],
)
def test_any_address_but_paper_or_loopback_is_refused_and_not_quoted(address):
    with pytest.raises(ConfigError, match="paper only") as refusal:
        paper_origin(address, "It")
    assert "hush" not in str(refusal.value)


def test_the_forms_that_people_paste_are_taken():
    assert {paper_origin(PAPER_URL + end, "It") for end in ("", "/", "/v2", "/v2/")} == {PAPER_URL}
    for address in ("http://127.0.0.1:8000", "http://localhost", "http://[::1]:9"):
        assert paper_origin(address, "It") == address


def test_a_live_host_is_refused_before_any_request_wherever_it_is_named():
    with pytest.raises(ConfigError, match="alpaca_url"):
        AlpacaBroker(TradingSettings(alpaca_url=LIVE), KEYS | {"APCA_API_BASE_URL": PAPER_URL})
    with pytest.raises(ConfigError, match="APCA_API_BASE_URL"):
        AlpacaBroker(TradingSettings(alpaca_url="http://localhost:1"), KEYS | {"APCA_API_BASE_URL": LIVE})


def test_the_environments_address_is_used_unless_the_settings_name_their_own():
    environment = KEYS | {"APCA_API_BASE_URL": "http://localhost:1"}
    assert AlpacaAccess.of(TradingSettings(), environment).origin == "http://localhost:1"
    assert AlpacaAccess.of(TradingSettings(alpaca_url="http://localhost:2"), environment).origin.endswith(":2")


@pytest.mark.parametrize("secret", ["", "hush\nhush", "hush\N{EN DASH}hush"])
def test_a_missing_or_mangled_key_is_named_and_not_quoted(secret):
    with pytest.raises(ConfigError, match="APCA_API_SECRET_KEY") as refusal:
        AlpacaAccess.of(TradingSettings(), KEYS | {"APCA_API_SECRET_KEY": secret})
    assert "hush" not in str(refusal.value)


def test_keys_are_kept_out_of_what_is_shown():
    access = AlpacaAccess.of(TradingSettings(), KEYS)
    assert access.without_keys("PKEXAMPLE\x1bwith hush-hush") == "[key] with [key]"
    assert "hush" not in repr(access)


def test_the_sdk_is_not_loaded_by_the_import():
    code = "import sys, rdco_assets.execution.alpaca; sys.exit('alpaca' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
