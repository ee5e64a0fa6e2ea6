"""Calls a function after a module has been imported. wrapt does that too, but not every Python has it."""

from __future__ import annotations

import sys
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Listener = Callable[[str, ModuleType], None]


class NotifyingLoader:
    def __init__(self, spec: ModuleSpec, listener: Listener) -> None:
        self._spec = spec
        self._loader: Any = spec.loader
        self._listener = listener

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        if self._spec.loader is self:  # type: ignore[comparison-overlap]
            module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        self._listener(self._spec.name, module)


class Finder:
    def __init__(self, names: set[str], listener: Listener) -> None:
        self._names = names
        self._listener = listener
        # Another tool's finder may ask all finders again, as wrapt's does.
        self._searches: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._names or (search := (get_ident(), name)) in self._searches:
            return None
        self._searches.add(search)
        try:
            found = (each.find_spec(name, path, target) for each in sys.meta_path if hasattr(each, "find_spec"))
            spec = next(filter(None, found), None)
        finally:
            self._searches.remove(search)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = NotifyingLoader(spec, self._listener)  # type: ignore[assignment]
        return spec


def when_imported(names: set[str], listener: Listener) -> None:
    """For a module that has been imported already, `listener` is called at once."""
    loaded = {name: module for name in names if (module := sys.modules.get(name))}
    sys.meta_path.insert(0, Finder(names, listener))
    for name, module in loaded.items():
        listener(name, module)
