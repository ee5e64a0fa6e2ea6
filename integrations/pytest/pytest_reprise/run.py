"""One pytest process's link to the proxy."""

import json
import os
import re
import threading
from collections.abc import Mapping
from pathlib import Path

from .client import Report, Reprise, run_command
from .control import Control
from .hooks import install_hooks
from .router import Caller, router

# A take's own URL is on this machine too.
LOCAL_SERVER = re.compile(r"https?://(?:localhost|127\.[\d.]+|\[::1\])(?![\w.-])(?!.*/t/\w+)")


def base_urls_in(variables: Mapping[str, str]) -> list[str]:
    """The variables that lead to a route of their REPRISE_URL. Azure's is left out, as its clients have no default."""
    if not (url := variables.get("REPRISE_URL")):
        return []
    return [name for name, value in variables.items() if value.startswith(f"{url}/") and value != f"{url}/azure"]


class Run:
    def __init__(self, project: Path, runner: int, mode: str | None, keeps_base_urls: bool) -> None:
        self.project = project
        # The id of pytest's main process, with which the proxy ends.
        self.runner = runner
        # Set after collection: the proxy must not depend on what the test that happens to come first has patched.
        self.environment: Mapping[str, str] = os.environ
        self.control: Control | None = None
        self._mode = mode
        self._keeps_base_urls = keeps_base_urls
        self._outside: Caller | None = None
        self._lock = threading.RLock()
        router.outside = None

    def cover_everything(self) -> dict[str, str | None]:
        """Sends calls that belong to no test to the shared cassette. Gives the keys that a client needs at import."""
        stand_ins: dict[str, str] = json.loads(run_command(self.project, ["stand-ins"], self._variables()))
        self._hook()
        router.outside = self._open_outside
        return self.without_base_urls(stand_ins)

    def connect(self) -> Control:
        with self._lock:
            if not self.control:
                self._hook()
                env = self._variables()
                url = env.get("REPRISE_URL") or run_command(self.project, ["attach", "--runner", str(self.runner)], env)
                self.control = Control(url, env.get("REPRISE_TOKEN"))
            return self.control

    def open(self, request: Mapping[str, object]) -> Caller:
        # A proxy that was running already has not seen the flag.
        mode = {"mode": self._mode} if self._mode and self.environment.get("REPRISE_URL") else {}
        caller = Caller(Reprise(self.connect(), self.project, {**mode, **request}))
        router.note_take(caller)
        return caller

    def variables_of(self, take: Reprise) -> dict[str, str | None]:
        """With --reprise, a base URL that the suite has pointed at its own fake server stays."""

        def is_suites_own(name: str) -> bool:
            value = os.environ.get(name, "")
            return value != self.environment.get(name) and bool(LOCAL_SERVER.match(value))

        variables = {name: value for name, value in take.env.items() if not (router.outside and is_suites_own(name))}
        return self.without_base_urls(variables)

    def without_base_urls(self, variables: Mapping[str, str]) -> dict[str, str | None]:
        """With --reprise-keep-base-urls, drops the proxy's base URLs, and undoes those of an enclosing `reprise run`."""
        if not self._keeps_base_urls:
            return dict(variables)
        originals = {name: os.environ.get(f"REPRISE_ORIGINAL_{name}") for name in base_urls_in(os.environ)}
        dropped = base_urls_in(variables)
        kept = {name: value for name, value in variables.items() if name not in dropped}
        return {**originals, **kept}

    def close_outside(self) -> Report | None:
        """A later call, as from a thread that is still running, meets the closed take and is refused."""
        return self._outside.take._close() if self._outside else None

    def close(self) -> None:
        if self.control:
            self.control.close()

    def _open_outside(self) -> Caller:
        with self._lock:
            self._outside = self._outside or self.open({"cassette": "shared", "shared": True})
            return self._outside

    def _hook(self) -> None:
        install_hooks("tests", router.redirect)
        # Under `reprise run`, a client that is made at import has the run's own base URL.
        if url := self.environment.get("REPRISE_URL"):
            router.note_base(url)

    def _variables(self) -> dict[str, str]:
        return {**self.environment, **({"REPRISE_MODE": self._mode} if self._mode else {})}
