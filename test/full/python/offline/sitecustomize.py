"""Should a call slip past the proxy, its host cannot be found."""

import socket

lookup = socket.getaddrinfo


def only_loopback(host, *rest, **more):
    if host not in ("127.0.0.1", "localhost", b"127.0.0.1"):
        raise socket.gaierror(socket.EAI_NONAME, f"looked up {host}")
    return lookup(host, *rest, **more)


socket.getaddrinfo = only_loopback
