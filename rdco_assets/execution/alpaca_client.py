"""Requests to Alpaca through alpaca-py, with the time-out and the care over repeats that the SDK lacks."""

from collections.abc import Callable, Mapping
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from rdco_assets.core.retries import with_retries
from rdco_assets.execution.alpaca_access import KEY_VARIABLE, SECRET_VARIABLE, AlpacaAccess
from rdco_assets.execution.alpaca_replies import ErrorReply
from rdco_assets.execution.broker import BrokerError
from rdco_assets.execution.settings import PAPER_URL, TradingSettings

T = TypeVar("T")

# At the default wait, five doubling pauses outlast the minute over which Alpaca counts requests.
RATE_LIMIT_RETRIES = 5
OUTAGE_RETRIES = 2


class DeclinedError(BrokerError):
    """Alpaca itself understood the request and said no."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Alpaca declined a request ({reason}). Look at the paper account on its dashboard.")
        self.status = status
        self.reason = reason


class OutageError(BrokerError):
    """No answer came, or one that does not say whether the request took effect."""

    def __init__(self, what: str) -> None:
        super().__init__(f"Alpaca {what}. Try again later; no order will be placed twice.")


class _RateLimitError(BrokerError):
    def __init__(self) -> None:
        super().__init__("Alpaca is limiting the rate of requests on these keys. Try again in a minute.")


class AlpacaClient:
    def __init__(self, access: AlpacaAccess, settings: TradingSettings, sleep: Callable[[float], None]) -> None:
        from alpaca.trading.client import TradingClient

        self._access = access
        self._wait = settings.retry_wait_seconds
        self._sleep = sleep
        self._sdk = TradingClient(access.key, access.secret, paper=True, raw_data=True, url_override=access.origin)
        # No argument sets these. Left alone, the SDK waits for ever and sends an order again after a 504.
        self._sdk._retry = 0
        session = self._sdk._session
        session.request = partial(session.request, timeout=settings.timeout_seconds)  # type: ignore[method-assign]
        # A proxy named in the environment must not be handed a request that was meant for this machine.
        session.trust_env = access.origin == PAPER_URL

    def get(self, shape: type[T], path: str, query: Mapping[str, str] | None = None) -> T:
        return self._repeated(lambda: _parsed(shape, self._sdk.get(path, dict(query or {}))), OUTAGE_RETRIES)

    def find(self, shape: type[T], path: str, query: Mapping[str, str] | None = None) -> T | None:
        """Like `get`, but None if Alpaca says that there is no such thing. A gateway's 404 page does not say so."""
        try:
            return self.get(shape, path, query)
        except DeclinedError as declined:
            if declined.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    def post(self, shape: type[T], path: str, body: Mapping[str, str]) -> T:
        """Repeated only after a 429, the one answer that shows it had no effect."""
        return self._repeated(lambda: _parsed(shape, self._sdk.post(path, dict(body))), 0)

    def delete(self, path: str) -> None:
        self._repeated(lambda: self._sdk.delete(path), OUTAGE_RETRIES)

    def pause(self, earlier_pauses: int) -> None:
        self._sleep(self._backoff(earlier_pauses))

    def close(self) -> None:
        self._sdk._session.close()

    def _repeated(self, request: Callable[[], T], outage_retries: int) -> T:
        return with_retries(
            lambda: self._once(request),
            {_RateLimitError: RATE_LIMIT_RETRIES, OutageError: outage_retries},
            lambda _, earlier_pauses: self._backoff(earlier_pauses),
            self._sleep,
        )

    def _backoff(self, earlier_pauses: int) -> float:
        return self._wait * 2.0**earlier_pauses

    def _once(self, request: Callable[[], T]) -> T:
        """The libraries' errors are dropped, not chained: they carry the request, and so the keys."""
        from alpaca.common.exceptions import APIError
        from requests import JSONDecodeError, RequestException, Timeout

        try:
            return request()
        except APIError as error:
            failure = self._failure(error.status_code, str(error))
        except Timeout:
            failure = OutageError("did not answer in time")
        except (JSONDecodeError, ValidationError, RecursionError):
            failure = OutageError("sent a reply that cannot be read")
        except RequestException:
            failure = OutageError("cannot be reached")
        raise failure

    def _failure(self, status: int, body: str) -> BrokerError:
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return _RateLimitError()
        try:
            reply = ErrorReply.model_validate_json(body)
        except ValidationError:
            reply = None
        if status == HTTPStatus.UNAUTHORIZED or (status == HTTPStatus.FORBIDDEN and reply is None):
            return BrokerError(
                f"Alpaca did not accept the keys. Set {KEY_VARIABLE} and {SECRET_VARIABLE} to those of a paper "
                "account; one that was reset has new keys."
            )
        if reply is None or status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.REQUEST_TIMEOUT:
            return OutageError(f"answered with status {status}")
        return DeclinedError(status, self._access.without_keys(reply.message))


def _parsed(shape: type[T], reply: object) -> T:
    return TypeAdapter(shape).validate_python(reply)
