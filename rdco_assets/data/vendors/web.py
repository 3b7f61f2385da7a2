"""GET with a time-out, a size limit, a pace, retries and guarded redirects."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from importlib.metadata import version

import httpx

from rdco_assets.core.errors import DataError
from rdco_assets.data.vendors.errors import BadReplyError, UnavailableError
from rdco_assets.data.vendors.keys import hide_keys_in_logs
from rdco_assets.data.vendors.retrying import OUT_OF_QUOTA, TransientError, retried
from rdco_assets.data.vendors.timing import Clock, Pace

MAX_REPLY_MEGABYTES = 32
MAX_REDIRECTS = 5
# A reply that trickles in never trips the time-out, so the whole of it may take only this many.
TIMEOUTS_A_REPLY = 10
AGENT = f"rdco/{version('rdco')}"


@dataclass(frozen=True, repr=False)
class Reply:
    status: int
    body: bytes
    retry_after: str = ""

    def says(self, *phrases: str) -> bool:
        """Whether the body holds any of these, in any case."""
        body = self.body.lower()
        return any(phrase.lower().encode() in body for phrase in phrases)

    @property
    def start(self) -> bytes:
        """The first bytes of the text, in lower case."""
        return self.body[:1000].removeprefix(b"\xef\xbb\xbf").lstrip().lower()

    def unexpected(self) -> DataError:
        """The error for a reply that is neither the data nor a refusal that the client knows."""
        if self.status in (401, 403):
            return UnavailableError(f"It refused the request (HTTP {self.status}). Try later, or use another source.")
        what = "a web page" if self.start.startswith(b"<") else "something else" if self.start else "an empty reply"
        return BadReplyError(
            f"It sent {what} in place of data (HTTP {self.status}). Try later; if it lasts, use another source."
        )


class Web:
    """One source's connection. Its errors are raised apart from httpx's, which hold the address and the headers."""

    def __init__(self, client: httpx.Client, clock: Clock, timeout_seconds: float, per_minute: float) -> None:
        hide_keys_in_logs()
        self._client, self._clock, self._timeout = client, clock, timeout_seconds
        self._pace = Pace(clock, per_minute)

    def get(
        self,
        address: str,
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        *,
        has_key: bool = False,
        refusals: Collection[str] = (),
    ) -> Reply:
        """The reply, unless it is a throttle or a server's error that outlasts the retries.

        A request that has a key follows no redirect to another host. A reply that has one of the vendor's phrases of
        refusal is returned whatever its status, since asking again would not help.
        """
        request = self._client.build_request(
            "GET", address, params=query, headers={"User-Agent": AGENT, **(headers or {})}, timeout=self._timeout
        )
        return retried(partial(self._attempt, request, has_key, refusals), self._clock)

    def _attempt(self, request: httpx.Request, has_key: bool, refusals: Collection[str]) -> Reply:
        self._pace.wait()
        error: DataError
        try:
            reply = self._follow(request, has_key)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError):
            error = UnavailableError("It cannot be reached. Check the network, any proxy, and `fetch.addresses`.")
        except httpx.TimeoutException:
            error = BadReplyError("It did not answer in time. Try later, or raise `fetch.timeout_seconds`.")
        except (httpx.HTTPError, httpx.InvalidURL):
            error = BadReplyError("Its reply broke off or was garbled. Try later.")
        else:
            if (reply.status != 429 and reply.status < 500) or reply.says(*refusals):
                return reply
            error = UnavailableError(OUT_OF_QUOTA) if reply.status == 429 else reply.unexpected()
            raise TransientError(error, reply.retry_after)
        raise TransientError(error)

    def _follow(self, request: httpx.Request, has_key: bool) -> Reply:
        for _ in range(MAX_REDIRECTS + 1):
            response = self._client.send(request, stream=True, follow_redirects=False)
            try:
                if (onward := response.next_request) is None:
                    return Reply(response.status_code, self._read(response), response.headers.get("Retry-After", ""))
            finally:
                response.close()
            is_downgrade = request.url.scheme == "https" != onward.url.scheme
            if is_downgrade or (has_key and onward.url.netloc != request.url.netloc):
                raise UnavailableError(
                    "It redirects to another host or to plain HTTP, which is not followed. If it has moved, put its "
                    "new address in `fetch.addresses`."
                )
            request = onward
        raise BadReplyError(f"It redirects more than {MAX_REDIRECTS} times. Check `fetch.addresses`.")

    def _read(self, response: httpx.Response) -> bytes:
        body, deadline = bytearray(), self._clock.now() + timedelta(seconds=TIMEOUTS_A_REPLY * self._timeout)
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_REPLY_MEGABYTES * 2**20:
                raise BadReplyError(f"Its reply is over {MAX_REPLY_MEGABYTES} MB. Check `fetch.addresses`.")
            if self._clock.now() > deadline:
                raise BadReplyError("Its reply came too slowly. Try later, or raise `fetch.timeout_seconds`.")
        return bytes(body)
