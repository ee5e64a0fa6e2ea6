"""Python imports this as it starts, so that a program without pytest is covered too."""

import os
import runpy
import sys
from importlib.machinery import PathFinder

import reprise_blocker  # noqa: F401

# This file hides any other of its name, such as Debian's or a coverage tool's.
HERE = os.path.dirname(__file__)
hidden = PathFinder.find_spec(__name__, [each for each in sys.path if each != HERE])
if hidden and hidden.origin:
    runpy.run_path(hidden.origin, run_name=__name__)
