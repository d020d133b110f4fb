"""The processes that make up a portal."""

import socket
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import partial


class Part(StrEnum):
    WEB = "web"
    WORKER = "worker"
    LARGE_WORKER = "large-worker"
    SCHEDULER = "scheduler"


def tasks(parts: Iterable[Part], listener: socket.socket | None) -> dict[str, Callable[[], None]]:
    return {part.value: partial(_run, part, listener) for part in parts}


def _run(part: Part, listener: socket.socket | None) -> None:
    if part is Part.WEB:
        from countersign.serving.web import WebServer

        assert listener
        WebServer(listener).run()
        return

    from portal.jobs.models import Queue
    from worker.processes import run_scheduler, run_worker

    if listener:
        listener.close()
    if part is Part.SCHEDULER:
        run_scheduler()
    else:
        run_worker(Queue.LARGE if part is Part.LARGE_WORKER else Queue.QUICK)
