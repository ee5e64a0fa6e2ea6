"""A Reprise cassette for each pytest test. Ask for the fixture `reprise`."""

from .client import Report, Reprise
from .errors import RepriseError
from .recorded_tool import ToolWrapper
from .router import router
from .trajectory import Handoff, McpCall, Step, ToolCall, Trajectory, Turn, Usage

tool = ToolWrapper(router.take_url)

__all__ = [
    "Handoff",
    "McpCall",
    "Report",
    "Reprise",
    "RepriseError",
    "Step",
    "ToolCall",
    "Trajectory",
    "Turn",
    "Usage",
    "tool",
]
