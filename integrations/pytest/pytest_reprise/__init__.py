"""A Reprise cassette for each pytest test. Ask for the fixture `reprise`."""

from .client import Report, Reprise
from .errors import RepriseError
from .trajectory import Handoff, McpCall, Step, ToolCall, Trajectory, Turn, Usage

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
]
