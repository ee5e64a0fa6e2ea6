"""One pytest process's link to the proxy."""

import json
import os
import re
import threading
from collections.abc import Mapping
from pathlib import Path

from .client import Control, Report, Reprise, run_command
from .router import Caller, router

# A take's own URL is on this machine too.
LOCAL_SERVER = re.compile(r"https?://(?:localhost|127\.[\d.]+|\[::1\])(?![\w.-])(?!.*/t/\w+)")


class Run:
    def __init__(self, project: Path, runner: int, mode: str | None) -> None:
        self.project = project
        # The id of pytest's main process, with which the proxy ends.
        self.runner = runner
        # Set after collection: the proxy must not depend on what the test that happens to come first has patched.
        self.environment: Mapping[str, str] = os.environ
        self.control: Control | None = None
        self._mode = mode
        self._outside: Caller | None = None
        self._lock = threading.RLock()
        router.outside = None

    def cover_everything(self) -> dict[str, str]:
        """Sends calls that belong to no test to the shared cassette. Gives the keys that a client needs at import."""
        stand_ins: dict[str, str] = json.loads(run_command(self.project, ["stand-ins"], self._variables()))
        self._hook()
        router.outside = self._open_outside
        return stand_ins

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

    def variables_of(self, take: Reprise) -> dict[str, str]:
        """With --reprise, a base URL that the suite has pointed at its own fake server stays."""

        def is_suites_own(name: str) -> bool:
            value = os.environ.get(name, "")
            return value != self.environment.get(name) and bool(LOCAL_SERVER.match(value))

        return {name: value for name, value in take.env.items() if not (router.outside and is_suites_own(name))}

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
        # Here, so that a run which never uses Reprise does not load them.
        from .hooks import install_hooks

        install_hooks()
        # Under `reprise run`, a client that is made at import has the run's own base URL.
        if url := self.environment.get("REPRISE_URL"):
            router.note_base(url)

    def _variables(self) -> dict[str, str]:
        return {**self.environment, **({"REPRISE_MODE": self._mode} if self._mode else {})}
