"""The end of a run: its summary, and the failure of calls that belonged to no test."""

from contextlib import closing, suppress
from typing import Any

import pytest

from .control import Control
from .errors import RepriseError
from .run import Run


class Summary:
    """A plugin. Under xdist, each worker hands what it knows to the main process."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._url: str | None = None
        self._failures: list[str] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._add(**getattr(node, "workeroutput", {}).get("reprise", {"url": None, "failures": []}))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        try:
            report = self._run.close_outside()
            failures = [f"A call outside any test failed.\n{report['summary']}"] if report and not report["ok"] else []
        except RepriseError as error:
            failures = [str(error)]
        self._add(self._run.control.url if self._run.control else None, failures)
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["reprise"] = {"url": self._url, "failures": self._failures}
        elif self._failures and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if hasattr(config, "workeroutput"):
            return
        texts = self._failures.copy()
        if self._url:
            # The tests have said already if the proxy has gone.
            with (
                closing(Control(self._url, self._run.environment.get("REPRISE_TOKEN"))) as control,
                suppress(RepriseError),
            ):
                texts.append(control.send("POST", "summary?last=true")["summary"])
        if text := "\n\n".join(filter(None, texts)):
            terminalreporter.section("reprise")
            terminalreporter.write_line(text)

    def _add(self, url: str | None, failures: list[str]) -> None:
        self._url = self._url or url
        self._failures += [failure for failure in failures if failure not in self._failures]
