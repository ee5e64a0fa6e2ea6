"""Hooks each HTTP library where it picks a connection, which is below redirects, signing and the usual mocks.

A redirected request gets a connection of its own. One that was kept alive would belong to the event loop of the test
that opened it, and fail the next test with "Event loop is closed".
"""

import copy
import inspect
import os
from collections.abc import Callable
from functools import partial, wraps
from types import ModuleType
from typing import Any

from . import redirect
from .target import Target


def wrap(owner: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """Puts the decorated function in place of `owner.name`. It gets the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(owner, name)

        @wraps(original)
        def hooked(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        # respx reads it when it wraps the same method.
        vars(hooked)["__signature__"] = inspect.signature(original)
        setattr(owner, name, hooked)

    return replace


def is_vcr_stub(connection: object) -> bool:
    """vcrpy puts a stub in place of the connection class. It answers first, and must see the real URL."""
    return any(kind.__module__.startswith("vcr.") for kind in getattr(connection, "__mro__", ()))


def hook_httpcore(httpcore: ModuleType) -> None:
    """For httpx and httpx2."""

    def handle(pool_type: type, original: Callable[..., Any], pool: Any, request: Any) -> Any:
        is_local_socket = getattr(pool, "_uds", None)
        target = None if is_local_socket else redirect(Target.of(url_of(request)))
        if not target:
            return original(pool, request)
        request = copy.copy(request)
        request.url = httpcore.URL(scheme="http", host=target.host, port=target.port, target=target.path.encode())
        request.headers = [(name, value) for name, value in request.headers if name.lower() != b"host"]
        request.headers.insert(0, (b"Host", target.authority.encode()))
        return original(pool_type(max_keepalive_connections=0), request)

    def url_of(request: Any) -> str:
        url = request.url
        return Target(url.scheme.decode(), url.host.decode(), url.origin.port, url.target.decode()).url

    wrap(httpcore.ConnectionPool, "handle_request")(partial(handle, httpcore.ConnectionPool))
    wrap(httpcore.AsyncConnectionPool, "handle_async_request")(partial(handle, httpcore.AsyncConnectionPool))


def hook_urllib3(pools: ModuleType) -> None:
    """For requests and botocore too."""

    class DirectPool(pools.HTTPConnectionPool):  # type: ignore[name-defined,misc]
        def _put_conn(self, connection: Any) -> None:
            if connection:
                connection.close()

    @wrap(pools.HTTPConnectionPool, "urlopen")
    def urlopen(
        original: Callable[..., Any],
        pool: Any,
        method: str,
        url: str,
        body: Any = None,
        headers: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        # A forward proxy is sent the whole URL.
        given = Target(pool.scheme, pool.host, pool.port or (443 if pool.scheme == "https" else 80), url)
        is_left_alone = type(pool) is DirectPool or is_vcr_stub(pool.ConnectionCls)
        target = None if is_left_alone else redirect(given if url[:1] == "/" else Target.of(url))
        if not target:
            return original(pool, method, url, body, headers, *args, **kwargs)
        direct = DirectPool(target.host, target.port, timeout=pool.timeout, retries=pool.retries)
        sent = (pool.headers if headers is None else headers).copy()
        for name in [name for name in sent if name.lower() == "host"]:
            del sent[name]
        reply = original(direct, method, target.path, body, sent, *args, **kwargs)
        reply._request_url = url
        return reply


def hook_aiohttp(connectors: ModuleType) -> None:
    from yarl import URL  # type: ignore[import-not-found,unused-ignore]

    @wrap(connectors.BaseConnector, "connect")
    def connect(original: Callable[..., Any], connector: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        is_tcp = isinstance(connector, connectors.TCPConnector)
        if target := is_tcp and redirect(Target.of(str(request.url))):
            request.url = URL(target.url, encoded=True)
            request.proxy = request.server_hostname = None
            request.headers["Host"] = target.authority
            if "Upgrade" not in request.headers:
                request.headers["Connection"] = "close"
        return original(connector, request, *args, **kwargs)


def hook_urllib(requests: ModuleType) -> None:
    from http.client import HTTPConnection

    @wrap(requests.AbstractHTTPHandler, "do_open")
    def do_open(original: Callable[..., Any], handler: Any, kind: type, request: Any, **kwargs: Any) -> Any:
        if is_vcr_stub(kind) or not (target := redirect(Target.of(request.full_url))):
            return original(handler, kind, request, **kwargs)
        direct = copy.copy(request)
        direct.type, direct.host, direct.selector, direct._tunnel_host = "http", target.authority, target.path, None
        direct.unredirected_hdrs = {**request.unredirected_hdrs, "Host": target.authority}
        return original(handler, HTTPConnection, direct)


# Options of `websockets` that say how to reach the host.
CONNECTING = ("ssl", "ssl_context", "server_hostname", "host", "port", "address", "proxy_ssl", "proxy_server_hostname")


def hook_websockets(client: ModuleType) -> None:
    def connect(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        *own, uri = (*args, kwargs.pop("uri")) if "uri" in kwargs else args
        has_socket = kwargs.get("sock") or kwargs.get("unix")
        if target := not has_socket and redirect(Target.of(uri)):
            uri = f"ws://{target.authority}{target.path}"
            kwargs = {name: value for name, value in kwargs.items() if name not in CONNECTING}
            if "proxy" in inspect.signature(original).parameters:
                kwargs["proxy"] = None
        return original(*own, uri, **kwargs)

    # Where it is a class, the hook also reaches a name that was imported earlier.
    entry = getattr(client, "reconnect", None) or client.connect
    if isinstance(entry, type):
        wrap(entry, "__init__")(connect)
    else:
        wrap(client, "connect")(connect)


def hook_google_genai(client: ModuleType) -> None:
    """Hides Reprise's base URLs from a Vertex AI client, so that it calls its usual host and is caught there.

    With a base URL it drops the project, the location and the login that variables give. And if only a variable says
    that it is for Vertex AI, it takes Gemini's base URL.
    """
    if not hasattr(client, "get_base_url"):
        return

    @wrap(client, "get_base_url")
    def get_base_url(original: Callable[..., Any], vertexai: Any, *args: Any, **kwargs: Any) -> Any:
        url = original(vertexai, *args, **kwargs)
        chosen = os.environ.get("GOOGLE_GENAI_USE_ENTERPRISE", os.environ.get("GOOGLE_GENAI_USE_VERTEXAI", ""))
        is_vertex = vertexai or chosen.lower() in ("true", "1")
        is_in_code = any(getattr(each, "base_url", None) for each in (*args, *kwargs.values()))
        route = "vertex" if vertexai else "gemini"
        if is_vertex and not is_in_code and url == f"{os.environ.get('REPRISE_URL')}/{route}":
            return os.environ.get(f"REPRISE_ORIGINAL_GOOGLE_{route.upper()}_BASE_URL")
        return url
