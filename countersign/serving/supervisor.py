"""Keeping child processes alive, and stopping them together."""

import logging
import os
import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing import get_context
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from time import monotonic, sleep
from typing import Any

from celery.platforms import set_pdeathsig  # type: ignore[attr-defined]
from django.db import connections

logger = logging.getLogger(__name__)

Task = Callable[[], None]
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
# Inside the ten seconds that container engines allow. A job that is cut short runs again.
GRACE_SECONDS = 7
RESTART_SECONDS = 1
LOOK_SECONDS = 0.2


class Supervisor:
    """Children are forked, so they share one start-up. This process must therefore never run Polars."""

    def __init__(self) -> None:
        self.stopping = False
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, self._ask_to_stop)

    def _ask_to_stop(self, *_: Any) -> None:
        self.stopping = True

    def run_once(self, name: str, task: Task) -> bool:
        """Whether the task ran to its end."""
        child = _start(name, task)
        while child.is_alive() and not self.stopping:
            child.join(LOOK_SECONDS)
        _stop([child])
        return child.exitcode == 0

    def keep_running(self, tasks: Mapping[str, Task]) -> None:
        children: dict[str, BaseProcess] = {}
        try:
            while not self.stopping:
                for name in tasks.keys() - children.keys():
                    children[name] = _start(name, tasks[name])
                wait([child.sentinel for child in children.values()], LOOK_SECONDS)
                for name in [name for name, child in children.items() if not child.is_alive()]:
                    child = children.pop(name)
                    logger.warning("A process ended, and starts again", extra={"part": name, "status": child.exitcode})
                    _stop([child])
                    sleep(RESTART_SECONDS)
        finally:
            _stop(list(children.values()))


def _start(name: str, task: Task) -> BaseProcess:
    connections.close_all()
    child = get_context("fork").Process(target=_as_child, args=(task,), name=name)
    child.start()
    return child


def _as_child(task: Task) -> None:
    # In a group of its own, Ctrl-C reaches it only through the supervisor, and its children can be found.
    os.setpgid(0, 0)
    set_pdeathsig("SIGKILL")
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    task()


def _stop(children: list[BaseProcess]) -> None:
    for child in children:
        child.terminate()
    deadline = monotonic() + GRACE_SECONDS
    while monotonic() < deadline and any(child.is_alive() for child in children):
        sleep(0.05)
    for child in children:
        assert child.pid
        with suppress(ProcessLookupError, PermissionError):  # macOS says the second of a group of zombies.
            os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        child.join()
