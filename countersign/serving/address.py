"""Where the portal listens."""

import socket
from typing import Annotated

import typer

from countersign.deployment import refusal

LOOPBACK = "127.0.0.1"
Port = Annotated[int, typer.Option(min=0, max=65535, help="With 0, the system picks a free one.")]


def reserve(host: str, port: int) -> socket.socket:
    """Take the port before the slow part of starting. Callers are refused until the web server listens on it."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise refusal(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    return listener


def local_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = LOOPBACK if host in {"0.0.0.0", "::"} else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"
