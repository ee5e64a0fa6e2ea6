"""Where a request goes that no test has claimed, under `reprise run`. Its twin is src/testing/hooks/preload.ts."""

from __future__ import annotations

import json
import re

from .target import NO_TAKE, Target, captured


def redirect_to_run(settings: str, base: str, target: Target) -> Target | None:
    """`base` is the REPRISE_URL that the process began with. In a test's subprocess it names that test's take."""
    capture = json.loads(settings)
    proxy = Target.of(capture["url"])
    if target.authority == proxy.authority:
        # Some clients turn any base URL into wss: for a WebSocket.
        return target._replace(scheme="http") if target.scheme == "https" else None
    if not any(re.match(capture[name], target.authority + target.path) for name in ("pattern", "traces")):
        return None
    take = re.fullmatch(rf"http://{re.escape(proxy.authority)}/t/(\w+)/?", base)
    return captured(capture["url"], take[1] if take else NO_TAKE, target)
