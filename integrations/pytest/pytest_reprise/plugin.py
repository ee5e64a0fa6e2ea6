"""The fixture, and the hooks by which a miss fails its test."""

import os
import re
import warnings
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from .client import Control, Reprise, RepriseError, attach
from .environment import environment


@dataclass
class Attempt:
    """One run of a test. A rerun gets another."""

    take: Reprise
    has_returned: bool = False
    # Of the test and its subtests: the last one that was not a pass.
    trouble: str | None = None
    has_shown_miss: bool = False


ATTEMPT = pytest.StashKey[Attempt]()
ENVIRONMENT = pytest.StashKey[dict[str, str]]()
RUNNER = pytest.StashKey[int]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "reprise(cassette=None, mode=None): give the test a cassette, with options")
    # Now, as a plugin may run each test in a fork.
    config.stash[RUNNER] = getattr(config, "workerinput", {}).get("reprise_runner", os.getpid())


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["reprise_runner"] = os.getpid()


def pytest_collection_finish(session: pytest.Session) -> None:
    # The proxy must not depend on what the test that happens to come first has patched.
    session.config.stash[ENVIRONMENT] = dict(os.environ)


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except RepriseError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


def segment_of(title: str) -> str:
    """A folder's name has no "/", capitals or spaces, so a title with those gets a hash that keeps it apart."""
    plain = re.sub(r"[\s/]+", "-", title.lower())
    return title if plain == title else f"{plain}-{zlib.crc32(title.encode(errors='replace')):08x}"


def take_request(item: pytest.Item) -> dict[str, object]:
    file = Path(os.path.relpath(item.path, item.config.rootpath))
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    folders = ["-" if part == ".." else part for part in file.with_suffix("").parts]
    request: dict[str, object] = {"cassette": "/".join([*folders, *classes, segment_of(item.name)])}
    # The nearest marker wins.
    for marker in reversed(list(item.iter_markers("reprise"))):
        if marker.args:
            raise RepriseError('The reprise marker takes options by name, as in reprise(cassette="shop").')
        request.update({name: value for name, value in marker.kwargs.items() if value is not None})
    return {**request, "test": {"file": file.as_posix(), "title": "::".join([*classes, item.name])}}


@pytest.fixture(scope="session")
def _reprise_control(pytestconfig: pytest.Config) -> Iterator[Control]:
    env = pytestconfig.stash.get(ENVIRONMENT, os.environ)
    with without_traceback():
        url = env.get("REPRISE_URL") or attach(pytestconfig.rootpath, pytestconfig.stash[RUNNER], env)
    with closing(Control(url, env.get("REPRISE_TOKEN"))) as control:
        yield control


@pytest.fixture(autouse=True)
def _reprise_first(request: pytest.FixtureRequest) -> None:
    """Opens the take before the test's other fixtures, which may make a client from the environment."""
    if "reprise" in request.fixturenames or request.node.get_closest_marker("reprise"):
        request.getfixturevalue("reprise")


@pytest.fixture
def reprise(request: pytest.FixtureRequest, _reprise_control: Control) -> Iterator[Reprise]:
    """A take on this test's own cassette. While the test runs, `os.environ` sends SDKs and subprocesses to it."""
    item = request.node
    with without_traceback():
        take = Reprise(_reprise_control, request.config.rootpath, take_request(item))
    attempt = item.stash[ATTEMPT] = Attempt(take)
    with environment(take.env):
        yield take
    del item.stash[ATTEMPT]
    result = attempt.trouble or ("passed" if attempt.has_returned else "failed")
    with without_traceback():
        report = take._close(result)
    if not report["ok"] and not attempt.has_shown_miss:
        pytest.fail(report["summary"], pytrace=False)
    if result == "passed" and not any(report["counts"].values()):
        advice = "If the test called a model, its client was made before the test began and went around the cassette."
        warnings.warn(
            pytest.PytestWarning(f'No request reached the cassette "{take.cassette}". {advice}'), stacklevel=1
        )
    elif report["ok"] and report.get("unrecorded"):
        warnings.warn(pytest.PytestWarning(report["summary"]), stacklevel=1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, object, object]:
    returned = yield
    if ATTEMPT in item.stash:
        item.stash[ATTEMPT].has_returned = True
    return returned


def show_miss(report: pytest.TestReport, summary: str) -> None:
    if report.failed and hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("Reprise", summary)  # type: ignore[union-attr]
    else:
        report.longrepr = f"{summary}\n\n{report.longrepr}" if report.failed else summary
    report.outcome = "failed"
    # A miss is never the failure that an xfail expects.
    vars(report).pop("wasxfail", None)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    attempt = item.stash.get(ATTEMPT, None)
    if not attempt or (report.when == "setup" and report.passed):
        return report
    # A proxy that has gone is reported when the take is closed.
    with suppress(RepriseError):
        if not attempt.has_shown_miss and not (found := attempt.take.report())["ok"]:
            show_miss(report, found["summary"])
            attempt.has_shown_miss = True
    if not report.passed:
        attempt.trouble = report.outcome
    return report
