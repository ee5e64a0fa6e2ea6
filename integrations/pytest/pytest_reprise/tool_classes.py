"""Finds the classes that a recording names, among those that the program has loaded itself. Nothing is imported."""

import sys
from collections.abc import Collection, Iterable


def name_of(kind: type) -> str:
    return kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}:{kind.__qualname__}"


def is_named(kind: type, package: str, name: str) -> bool:
    """True for a library's class and its subclasses, whether or not that library is installed here."""
    return any(each.__name__ == name and each.__module__.partition(".")[0] == package for each in kind.__mro__)


class Classes:
    def __init__(self, given: Iterable[type], modules: Collection[str]) -> None:
        """`modules` are those that were loaded before the tool ran. One that it imports itself is missing in replay."""
        self._given = {name_of(kind): kind for kind in given}
        self._modules = modules

    def find(self, name: str) -> type | None:
        if name in self._given:
            return self._given[name]
        module, _, path = name.partition(":") if ":" in name else ("builtins", "", name)
        found: object = sys.modules.get(module) if module in self._modules else None
        for part in path.split("."):
            # Not getattr, as a module's __getattr__ may import others.
            found = getattr(found, "__dict__", {}).get(part)
        return found if isinstance(found, type) else None
