"""Any Python that the command starts imports this, so it loads little, and must run on every version."""

import os
import sys

if sys.version_info[:2] >= (3, 9):  # noqa: UP036
    if os.environ.get("REPRISE_CAPTURE"):
        __import__("_reprise_hooks").hook_enclosing_run()
    if os.environ.get("REPRISE_PROBE"):
        try:
            __import__("reprise_blocker")
        except ImportError:
            # The command has replaced the rest of PYTHONPATH.
            pass

# This file hides any other of its name, such as Debian's or a coverage tool's, so the import is repeated without it.
HERE = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [each for each in sys.path if os.path.abspath(each) != HERE]
own = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, own)
