"""What a tool's signature says: which arguments tell one call from another, and which classes it returns."""

import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any, get_args, get_type_hints

from .errors import RepriseError
from .tool_classes import is_named

# What frameworks pass beside a tool's input, by package and class.
CONTEXTS = [
    ("pydantic_ai", "RunContext"),
    ("agents", "RunContextWrapper"),
    ("langchain_core", "RunnableConfig"),
    ("langchain_core", "BaseCallbackManager"),
    ("langchain_core", "BaseRunManager"),
    # The base of ToolRuntime.
    ("langchain_core", "_DirectlyInjectedToolArg"),
    # Marks, as in `Annotated[dict, InjectedState]`. A bare InjectedToolArg is the program's own data, such as a user.
    ("langchain_core", "InjectedToolCallId"),
    ("langgraph", "InjectedState"),
    ("langgraph", "InjectedStore"),
]


def classes_in(hint: object) -> Iterator[type]:
    """A mark in `Annotated` may be an instance, as in `InjectedStore()`, and then gives its class."""
    yield hint if inspect.isclass(hint) else type(hint)
    for each in get_args(hint):
        yield from classes_in(each)


def is_context(value: object, hint: object) -> bool:
    """A RunnableConfig and a graph's state are plain dicts, so only their annotations tell."""
    return any(is_named(kind, *context) for kind in (type(value), *classes_in(hint)) for context in CONTEXTS)


class ToolSignature:
    def __init__(self, name: str, function: Callable[..., Any], context: Collection[str]) -> None:
        self._function = function
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters
        has_keywords = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        if not has_keywords and (unknown := [each for each in context if each not in parameters]):
            raise RepriseError(f'The tool {name} has no parameter "{unknown[0]}" to leave out as context.')
        self._left_out = set(context)
        owner = getattr(function, "__qualname__", "").rpartition(".")[0]
        if owner and not owner.endswith("<locals>"):
            self._left_out |= {"self", "cls"} & {*list(parameters)[:1]}

    def _hints(self) -> dict[str, Any]:
        """Asked for at each call, as an annotation may name a class that is defined after the function."""
        with suppress(NameError, TypeError):
            return get_type_hints(self._function, include_extras=True)
        return {name: parameter.annotation for name, parameter in self._signature.parameters.items()}

    def returned_classes(self) -> list[type]:
        return list(classes_in(self._hints().get("return")))

    def own_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """By name, however they were passed."""
        given, hints = self._signature.bind(*args, **kwargs).arguments, self._hints()
        for name, parameter in self._signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD and not given.keys() & given.get(name, {}):
                given.update(given.pop(name, {}))
        return {
            name: value
            for name, value in given.items()
            if not (name in self._left_out or is_context(value, hints.get(name)))
        }
