"""Decides to whose take each request of this process goes. The proxy does the rest."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from .client import Capture, Reprise
from .errors import RepriseError
from .hooks.target import AMBIGUOUS, NO_TAKE, Target, captured

# The base URL of a client that was made before any take.
NOWHERE = "http://reprise.invalid"
MOST_OTHER_HOSTS = 100
SCOPE = re.compile(r"/[ct]/[^/]+(?=/)")
# Below a proxy's own URL, these name a take or a cassette, or are not proxied.
NOT_A_ROUTE = re.compile(r"/(?:[ct]/|[_.]|(?:livez|readyz|metrics)(?:[/?]|$)|$)")


@dataclass(eq=False)
class Caller:
    """A running test, or all that is outside the tests."""

    take: Reprise
    # True if a request was refused because it could have been this test's or another's.
    has_strayed: bool = False
    # The HOST:PORT of its requests that were left alone.
    other_hosts: set[str] = field(default_factory=set)


class Router:
    def __init__(self) -> None:
        self.running: list[Caller] = []
        # With --reprise, it opens the take for calls that belong to no test.
        self.outside: Callable[[], Caller] | None = None
        self._latest: Capture | None = None
        # Base URLs that a client may have read at some time, each with the test that it was for.
        self._bases: dict[str, Caller | None] = {}
        self.note_base(NOWHERE)

    def note_base(self, url: str, caller: Caller | None = None) -> None:
        """From now on, a client that has this base URL follows the running test."""
        self._bases[Target.of(url).url.rstrip("/")] = caller

    def note_take(self, caller: Caller) -> None:
        self.note_base(caller.take.url, caller)
        self._latest = caller.take._capture

    def redirect(self, target: Target) -> Target | None:
        """The place on the proxy to which a request must go, or None to leave it alone."""
        if target.path.startswith(("/_capture/", "/_reprise/")):
            return None
        # Gemini's Live client turns any base URL into wss:.
        plain = target._replace(scheme="http")
        if self._base_of(plain):
            target = plain
        base = self._base_of(target)
        if base is None:
            return self._to_host(target, self.running.copy())
        named = self._bases[base]
        callers = [named] if named and named in self.running else self.running.copy()
        if caller := self._only(callers):
            return Target.of(caller.take.url + target.url.removeprefix(base))
        return self._refuse(target, callers)

    def take_url(self) -> str | None:
        """The take of whoever is calling a recorded tool: the running test's, or else the run's."""
        callers = self.running.copy()
        if caller := self._only(callers):
            return caller.take.url
        for each in callers:
            each.has_strayed = True
        if callers:
            raise RepriseError("This call of a recorded tool belongs to no one test. Use reprise.tool().")
        return os.environ.get("REPRISE_URL", "").rstrip("/") or None

    def _to_host(self, target: Target, callers: list[Caller]) -> Target | None:
        own = callers[0].take if len(callers) == 1 else None
        capture = own._capture if own else self._latest
        if not capture and self.outside:
            # The first call at import starts the proxy, which knows the hosts.
            capture = self.outside().take._capture
        if not capture:
            return None
        if re.match(capture["traces"], target.authority + target.path):
            return captured(capture["url"], own._id if own else NO_TAKE, target)
        if not re.match(capture["pattern"], target.authority + target.path):
            for each in callers:
                if len(each.other_hosts) < MOST_OTHER_HOSTS:
                    each.other_hosts.add(target.authority)
            return None
        if caller := self._only(callers):
            return captured(caller.take._capture["url"], caller.take._id, target)
        return self._refuse(target, callers)

    def _only(self, callers: list[Caller]) -> Caller | None:
        if not callers:
            return self.outside() if self.outside else None
        return callers[0] if len(callers) == 1 else None

    def _refuse(self, target: Target, callers: list[Caller]) -> Target | None:
        for caller in callers:
            caller.has_strayed = True
        return captured(callers[0].take._capture["url"], AMBIGUOUS, target) if callers else None

    def _base_of(self, target: Target) -> str | None:
        scope = SCOPE.match(target.path)
        base = target._replace(path=scope[0] if scope else "").url
        return base if base in self._bases and (scope or not NOT_A_ROUTE.match(target.path)) else None


router = Router()
