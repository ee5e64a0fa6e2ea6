"""A test's variables. `openai.chat…` needs help to follow them: it is one client, which reads them only once."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pytest import MonkeyPatch

from .client import DUMMY_KEY


def reset_module_client() -> None:
    """Leaves what the user's code has set on the module."""
    if not (openai := sys.modules.get("openai")):
        return
    settings = vars(openai)
    settings["_client"] = None
    for name, value in {"api_key": DUMMY_KEY, "azure_endpoint": os.environ.get("AZURE_OPENAI_ENDPOINT")}.items():
        if settings.get(name) == value:
            settings[name] = None


def set_variables(patch: MonkeyPatch, variables: Mapping[str, str | None]) -> None:
    """None unsets a variable."""
    for name, value in variables.items():
        if value is None:
            patch.delenv(name, raising=False)
        else:
            patch.setenv(name, value)


@contextmanager
def environment(variables: Mapping[str, str | None]) -> Iterator[None]:
    """Sets the variables for a time, also for the module's client."""
    with MonkeyPatch.context() as patch:
        reset_module_client()
        set_variables(patch, variables)
        if openai := sys.modules.get("openai"):
            # It was read at import.
            vars(openai)["api_type"] = vars(openai).get("api_type") or variables.get("OPENAI_API_TYPE")
        yield
        reset_module_client()
