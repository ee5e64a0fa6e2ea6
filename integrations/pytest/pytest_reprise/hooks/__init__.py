"""The hooks, for the plugin and for `reprise run`, which has a copy of this folder loaded into each Python process.

So the folder needs only the standard library of Python 3.9, and this file, which is read at each start, imports nothing.
"""

from __future__ import annotations

import os
import sys

from .imports import when_imported

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

    from .target import Target

    Redirect = Callable[[Target], "Target | None"]

# Each module, with its function in libraries.py.
HOOKS = {
    "httpcore": "hook_httpcore",
    "httpcore2": "hook_httpcore",
    "urllib3.connectionpool": "hook_urllib3",
    "aiohttp.connector": "hook_aiohttp",
    "urllib.request": "hook_urllib",
    "websockets.asyncio.client": "hook_websockets",
    "websockets.sync.client": "hook_websockets",
    "websockets.legacy.client": "hook_websockets",
    "google.genai.client": "hook_google_genai",
}

# Shared by both copies, so that a library is hooked once when pytest runs under `reprise run`.
REDIRECTS: dict[str, Redirect] = vars(sys).setdefault("_reprise_redirects", {})


def redirect(target: Target) -> Target | None:
    """The place on the proxy to which a request must go, or None to leave it alone. The tests choose first."""
    for owner in ("tests", "run"):
        if owner in REDIRECTS and (found := REDIRECTS[owner](target)):
            return found
    return None


def hook(name: str, module: ModuleType) -> None:
    from . import libraries

    getattr(libraries, HOOKS[name])(module)


def install_hooks(owner: str, chooser: Redirect) -> None:
    """A library is hooked when it has been imported, so none is loaded for this."""
    is_first = not REDIRECTS
    REDIRECTS[owner] = chooser
    if is_first:
        when_imported(set(HOOKS), hook)


def hook_enclosing_run() -> None:
    # Read now, as a fixture changes REPRISE_URL for each test.
    settings, base = os.environ["REPRISE_CAPTURE"], os.environ.get("REPRISE_URL", "")

    def to_run(target: Target) -> Target | None:
        from .enclosing_run import redirect_to_run

        return redirect_to_run(settings, base, target)

    install_hooks("run", to_run)
