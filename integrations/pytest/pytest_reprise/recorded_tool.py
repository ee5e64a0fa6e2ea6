"""Wraps a function, so that a take records it, and answers for it in replay."""

import asyncio
import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial, wraps
from threading import Event
from typing import Any, TypeVar, overload

from .errors import RepriseError
from .tool_call import ToolCall
from .tool_signature import ToolSignature

Function = TypeVar("Function", bound=Callable[..., Any])

# The end of the recorded tool that is running. The tools that it calls are not recorded, as replay will not call them.
RUNNING: ContextVar[Event | None] = ContextVar("reprise_tool", default=None)


@contextmanager
def running(call: ToolCall) -> Iterator[None]:
    """Around the function itself. An error that it raises is recorded on its way out."""
    end = Event()
    token = RUNNING.set(end)
    try:
        yield
    except BaseException as error:
        call.end(error, is_error=True)
        raise
    finally:
        end.set()
        RUNNING.reset(token)


async def off_the_loop(function: Callable[..., None], *args: Any) -> None:
    """A replayed call may wait for another that the same event loop has yet to make."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        # Trio has no such loop.
        function(*args)
    else:
        await asyncio.to_thread(function, *args)


class ToolWrapper:
    """The function `tool`. `find_take` gives the URL of the take for a call, or None to only call through."""

    def __init__(self, find_take: Callable[[], str | None]) -> None:
        self._find_take = find_take

    @overload
    def __call__(self, name: Function, /) -> Function: ...

    @overload
    def __call__(
        self,
        name: str,
        function: Function,
        /,
        *,
        read_only: bool = ...,
        context: Collection[str] = ...,
        types: Collection[type] = ...,
    ) -> Function: ...

    @overload
    def __call__(
        self,
        name: str = ...,
        /,
        *,
        read_only: bool = ...,
        context: Collection[str] = ...,
        types: Collection[type] = ...,
    ) -> Callable[[Function], Function]: ...

    def __call__(
        self,
        name: Any = None,
        function: Any = None,
        /,
        *,
        read_only: bool = False,
        context: Collection[str] = (),
        types: Collection[type] = (),
    ) -> Any:
        """Records a function's result or error in the cassette. In replay it does not run.

        Write `tool("find_order", find_order)`, `@tool` or `@tool("find_order", read_only=True)`. `context` names the
        parameters that do not tell one call from another, and `types` the classes that no module holds.
        """

        def decorate(function: Any) -> Any:
            own_name = name if isinstance(name, str) else getattr(function, "__name__", None)
            if not own_name or not (inspect.isroutine(function) or isinstance(function, partial)):
                raise RepriseError("tool takes a name and a function. Put it below a framework's own decorator.")
            if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
                raise RepriseError(f"The tool {own_name} is a generator. Wrap a function that gives one result.")
            left_out = [context] if isinstance(context, str) else context
            return self._wrap(own_name, function, ToolSignature(own_name, function, left_out), read_only, types)

        if name is not None and not isinstance(name, str):
            return decorate(name)
        return decorate if function is None else decorate(function)

    def _wrap(
        self, name: str, function: Any, signature: ToolSignature, read_only: bool, types: Collection[type]
    ) -> Callable[..., Any]:
        def open_call() -> ToolCall | None:
            outer = RUNNING.get()
            take = None if outer and not outer.is_set() else self._find_take()
            return ToolCall(take, name, [*signature.returned_classes(), *types]) if take else None

        @wraps(function)
        def plain(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if not (call := open_call()):
                return function(*args, **kwargs)
            call.begin(signature.own_arguments(args, kwargs), read_only)
            if not call.must_run:
                return call.replay()
            with running(call):
                result = function(*args, **kwargs)
            call.end(result)
            return result

        @wraps(function)
        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            if not (call := open_call()):
                return await function(*args, **kwargs)
            try:
                await off_the_loop(call.begin, signature.own_arguments(args, kwargs), read_only)
            except asyncio.CancelledError:
                call.cancel()
                raise
            if not call.must_run:
                return call.replay()
            with running(call):
                result = await function(*args, **kwargs)
            call.end(result)
            return result

        return awaiting if inspect.iscoroutinefunction(function) else plain
