"""HTTP to the one URL that the user gave: pacing, retries, and keeping its key out of messages."""

import base64
import gzip
import http.client
import json
import re
import time
import urllib.error
import urllib.parse
import urllib.request
import zlib
from typing import Any, Callable, Optional, TypeVar

from console import Console, Failure

T = TypeVar("T")

RATE_LIMIT_WORDS = re.compile(
    r"\brate\b|ratelimit|too many req|per sec|throughput|capacity|throttl|too busy", re.I
)
FIRST_WAIT, LONGEST_WAIT, LONGEST_RETRY_AFTER = 0.25, 60, 3600
SHORTEST_KEY = 6


class Setback(Exception):
    """A request came to nothing, but the same one may succeed later."""

    retry_after = 0.0


class RateLimited(Setback):
    """Requests came too fast."""


class Refused(Setback):
    """The same request would fail again, though a smaller one may not."""


def setback_for(complaint: str) -> Setback:
    """Providers agree on no error codes, so all but a rate limit is taken as a refusal."""
    return RateLimited(complaint) if RATE_LIMIT_WORDS.search(complaint) else Refused(complaint)


class Window:
    """How much to ask for at once: halved when that fails, doubled while it works."""

    SUCCESSES_BEFORE_WIDENING = 16

    def __init__(self, size: int, limit: int) -> None:
        self.size = self.taken = min(size, limit)
        self.limit = limit
        self.hold = 0

    def take(self, available: int) -> int:
        self.taken = min(self.size, available)
        return self.taken

    def narrow(self) -> bool:
        if self.taken == 1:
            return False
        self.size, self.hold = self.taken // 2, self.SUCCESSES_BEFORE_WIDENING
        return True

    def widen(self) -> None:
        if self.hold:
            self.hold -= 1
        elif self.taken == self.size:
            self.size = min(2 * self.size, self.limit)


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect could carry the key to a host that the user did not name."""

    def redirect_request(self, *_: Any) -> None:
        return None


def split_url(url: str) -> urllib.parse.SplitResult:
    try:
        parts = urllib.parse.urlsplit(url.strip())
        is_plain = re.fullmatch(r"[!-~]+", url.strip())
        if is_plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts
    except ValueError:
        pass
    raise Failure("the URL must start with http:// or https:// and a host, and have no spaces")


def secrets_of(url: urllib.parse.SplitResult) -> set[str]:
    """A key may be anywhere in a URL, and a server may quote it decoded or encoded afresh."""
    fields = [field.partition("=") for field in url.query.split("&")]
    pieces = [url.hostname or "", url.username or "", *url.path.split("/")]
    pieces += [value or name for name, _, value in fields]
    secrets = {piece for piece in pieces if len(piece) >= SHORTEST_KEY}
    secrets |= {url.password or "", *(value for name, _, value in fields if "key" in name.lower())}
    secrets |= {urllib.parse.unquote(secret) for secret in secrets}
    secrets |= {urllib.parse.quote(secret, safe="") for secret in secrets}
    return secrets - {""}


class Endpoint:
    def __init__(self, url: str, console: Console, rate: float, retries: int, timeout: float):
        parts = split_url(url)
        self.url = parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="")
        self.secrets = secrets_of(parts)
        self.headers = {
            "Accept-Encoding": "gzip",
            "Content-Type": "application/json",
            "User-Agent": "chainconc-collect",
        }
        if parts.username is not None:
            login = urllib.parse.unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            credentials = base64.b64encode(login).decode()
            self.headers["Authorization"] = f"Basic {credentials}"
            self.secrets.add(credentials)
        self.opener = urllib.request.build_opener(NoRedirects)
        self.console, self.retries, self.timeout = console, retries, timeout
        self.interval = 1 / rate if rate else 0
        self.next_request = 0.0

    def chain_in_url(self) -> Optional[int]:
        chain = dict(urllib.parse.parse_qsl(self.url.query)).get("chainid", "")
        return int(chain) if chain.isdecimal() else None

    def redact(self, text: str) -> str:
        """Makes a server's words safe to show: no key, no control characters, and short."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            text = re.sub(re.escape(secret), "***", text, flags=re.I)
        return "".join(c if c.isprintable() else " " for c in text[:400]).strip()

    def request(self, query: Optional[dict[str, Any]] = None, body: Any = None) -> Any:
        """One GET with `query` added, or one POST of `body`. Gives the reply's JSON."""
        fields = filter(None, [self.url.query, urllib.parse.urlencode(query or {})])
        url = self.url._replace(query="&".join(fields)).geturl()
        data = None if body is None else json.dumps(body).encode()
        time.sleep(max(self.next_request - time.monotonic(), 0))
        self.next_request = time.monotonic() + self.interval
        try:
            text = self._exchange(urllib.request.Request(url, data, self.headers))
        except (OSError, EOFError, zlib.error, http.client.HTTPException) as error:
            raise Setback(f"no reply: {getattr(error, 'reason', error)}") from None
        try:
            return json.loads(text)
        except ValueError:
            raise Setback(f"the reply is not JSON: {text}") from None

    def _exchange(self, request: urllib.request.Request) -> str:
        try:
            reply = self.opener.open(request, timeout=self.timeout)
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            data = reply.read()
        if reply.headers.get("Content-Encoding") == "gzip":
            data = gzip.decompress(data)
        text: str = data.decode(errors="replace")
        if reply.status < 300:
            return text
        if reply.status < 400:
            raise Failure("the server redirects elsewhere; give the URL that it redirects to")
        complaint = f"HTTP {reply.status} {text}"
        setback = RateLimited(complaint) if reply.status == 429 else setback_for(complaint)
        if reply.status >= 500 or reply.status == 408:
            setback = Setback(complaint)
        if reply.headers.get("Retry-After", "").isdecimal():
            setback.retry_after = min(int(reply.headers["Retry-After"]), LONGEST_RETRY_AFTER)
        raise setback

    def persist(self, what: str, attempt: Callable[[], T], window: Optional[Window] = None) -> T:
        """Repeats `attempt` until it succeeds, waiting longer or narrowing its `window`."""
        waits = 0
        while True:
            try:
                return attempt()
            except Refused as refusal:
                if not (window and window.narrow()):
                    raise Failure(f"{what} was refused: {self.redact(str(refusal))}") from None
            except Setback as setback:
                reason = self.redact(str(setback))
                if waits == self.retries:
                    raise Failure(f"{what} failed: {reason}; run again to resume") from None
                # Smaller requests mean more of them, so a rate limit narrows only if it lasts.
                if window and (waits > 1 or not isinstance(setback, RateLimited)):
                    window.narrow()
                wait = max(setback.retry_after, min(FIRST_WAIT * 2 ** min(waits, 16), LONGEST_WAIT))
                self.console.remark(f"{what}: {reason}; trying again in {wait:g} s")
                time.sleep(wait)
                waits += 1
