"""The fixture, and the hooks by which a miss fails its test."""

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import pytest

from .client import Reprise
from .collected import Collected
from .environment import environment, set_variables
from .errors import RepriseError
from .names import names_of
from .router import router
from .run import Run
from .summary import Summary


@dataclass
class Attempt:
    """One run of a test. A rerun gets another."""

    take: Reprise
    has_returned: bool = False
    # Of the test and its subtests: the last one that was not a pass.
    trouble: str | None = None
    has_shown_miss: bool = False


ATTEMPT = pytest.StashKey[Attempt]()
RUN = pytest.StashKey[Run]()
COLLECTED = pytest.StashKey[Collected]()
# An xdist worker loads its conftest files before it is told anything.
RUNNER_VARIABLE = "REPRISE_PYTEST_RUNNER"
STRAY = """A request was refused because it belongs to no one test: it was sent while several tests ran at once.
In concurrent tests, give each client reprise.base_url(route)."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("reprise")
    group.addoption(
        "--reprise",
        action="store_true",
        help="give every test a cassette, and a key to clients that are made at import",
    )
    group.addoption(
        "--reprise-keep-base-urls",
        action="store_true",
        help="set no base URL, so that clients keep their own; the hooks still capture their calls",
    )
    group.addoption(
        "--reprise-mode",
        choices=["replay", "auto", "record", "passthrough"],
        help="as REPRISE_MODE (default: replay in CI, else auto)",
    )


def begin(config: pytest.Config, options: Any) -> Run:
    if RUN in config.stash:
        return config.stash[RUN]
    inherited = os.environ.get(RUNNER_VARIABLE) if "PYTEST_XDIST_WORKER" in os.environ else None
    runner = int(inherited or os.getpid())
    run = config.stash[RUN] = Run(config.rootpath, runner, options.reprise_mode, options.reprise_keep_base_urls)
    config.add_cleanup(run.close)
    if options.reprise:
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        try:
            variables = run.cover_everything()
        except RepriseError as error:
            raise pytest.UsageError(str(error)) from None
        set_variables(patch, {**variables, RUNNER_VARIABLE: str(run.runner)})
    return run


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest file may import the application."""
    begin(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "reprise(cassette, mode, script, rules): give the test a cassette, with options")
    run = begin(config, config.option)
    run.runner = getattr(config, "workerinput", {}).get("reprise_runner", os.getpid())
    config.pluginmanager.register(Summary(run))
    config.stash[COLLECTED] = Collected(take_request)
    config.pluginmanager.register(config.stash[COLLECTED])


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["reprise_runner"] = os.getpid()


def has_asked(item: pytest.Item) -> bool:
    return "reprise" in getattr(item, "fixturenames", ()) or bool(item.get_closest_marker("reprise"))


def pytest_collection_finish(session: pytest.Session) -> None:
    config = session.config
    run = config.stash[RUN]
    run.environment = dict(os.environ)
    if not config.option.collectonly and any(config.option.reprise or has_asked(item) for item in session.items):
        # Now, as a plugin may run each test in a fork. A failure is reported by each test that needs the proxy.
        with suppress(RepriseError):
            run.connect()
            if router.outside:
                # For the subprocesses of a session's fixtures.
                between_tests = ExitStack()
                config.add_cleanup(between_tests.close)
                between_tests.enter_context(environment(run.without_base_urls(router.outside().take.env)))


@contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except RepriseError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


def take_request(item: pytest.Item) -> dict[str, object]:
    options: dict[str, object] = {}
    # The nearest marker wins.
    for marker in reversed(list(item.iter_markers("reprise"))):
        if marker.args:
            raise RepriseError('The reprise marker takes options by name, as in reprise(cassette="shop").')
        options.update({name: value for name, value in marker.kwargs.items() if value is not None})
    names = names_of(item)
    if "cassette" in options:
        names.pop("fallback", None)
    return {**names, **options, "test": names["test"]}


@pytest.fixture(autouse=True)
def _reprise_first(request: pytest.FixtureRequest) -> None:
    """Opens the take before the test's other fixtures, which may call a model or read the environment."""
    if request.config.option.reprise or has_asked(request.node):
        request.getfixturevalue("reprise")


@pytest.fixture
def reprise(request: pytest.FixtureRequest) -> Iterator[Reprise]:
    """A take on this test's own cassette. While the test runs, its calls and its subprocesses' go there."""
    item, run, collected = request.node, request.config.stash[RUN], request.config.stash[COLLECTED]
    with without_traceback():
        caller = run.open(collected.request_for(item))
    take = caller.take
    if take._is_new:
        collected.describe_file(item, run.connect())
    attempt = item.stash[ATTEMPT] = Attempt(take)
    router.running.append(caller)
    with environment(run.variables_of(take)):
        yield take
    router.running.remove(caller)
    del item.stash[ATTEMPT]
    result = attempt.trouble or ("passed" if attempt.has_returned and not caller.has_strayed else "failed")
    with without_traceback():
        report = take._close(result, not has_asked(item), caller.other_hosts)
    if caller.has_strayed:
        pytest.fail(STRAY, pytrace=False)
    if not report["ok"] and not attempt.has_shown_miss:
        pytest.fail(report["summary"], pytrace=False)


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
