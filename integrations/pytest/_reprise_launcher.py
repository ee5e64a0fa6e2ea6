"""The entry point of the `reprise` script."""

import sys
from importlib.util import find_spec, module_from_spec


def main() -> None:
    # This skips the package's __init__, whose imports take longer than the rest of this script.
    if spec := find_spec("pytest_reprise"):
        sys.modules.setdefault(spec.name, module_from_spec(spec))
    from pytest_reprise import command

    command.main()
