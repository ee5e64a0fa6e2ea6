"""The address of a request, and its address on the proxy."""

from typing import NamedTuple
from urllib.parse import urlsplit

# In place of a take's id: for a call of the run itself, and for one that several tests may have made.
NO_TAKE, AMBIGUOUS = "-", "ambiguous"


class Target(NamedTuple):
    """Where a request is going."""

    scheme: str
    host: str
    port: int
    # With the query, and spelt as the client spelt it.
    path: str

    @classmethod
    def of(cls, url: str) -> "Target":
        parts = urlsplit(url)
        scheme = "https" if parts.scheme in ("https", "wss") else "http"
        path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        return cls(scheme, parts.hostname or "", parts.port or (443 if scheme == "https" else 80), path)

    @property
    def authority(self) -> str:
        host = self.host.lower().strip("[]").removesuffix(".")
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"


def captured(capture_url: str, take: str, target: Target) -> Target:
    return Target.of(f"{capture_url}/{take}/{target.scheme}/{target.authority}{target.path}")
