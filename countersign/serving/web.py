"""The web server."""

import gc
import socket
from typing import Any

from django.conf import settings
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

THREADS = 8
OBJECTS_BETWEEN_COLLECTIONS = 10_000


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.fileno()}",
            "control_socket_disable": True,
            "graceful_timeout": 3,
            # Into the portal's own log, and with no line for each request: that would show its address.
            "logger_class": "countersign.serving.web.Log",
            "preload_app": True,
            "threads": THREADS,
            "timeout": 120,
            "worker_class": "gthread",
            "workers": settings.WEB_PROCESSES,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from portal.wsgi import application

        get_resolver().check()  # Imports every view.
        # The command line's rare collections would stall a request for half a second. What is loaded by now stays.
        gc.freeze()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        return application


class Log(Logger):
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
