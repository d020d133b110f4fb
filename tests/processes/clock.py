"""One clock for many processes: the real time, plus an offset in shared memory."""

import mmap
import time

import time_machine


class Clock:
    def __init__(self, path):
        self.path = path
        if not path.exists():
            path.write_bytes(bytes(8))
        with path.open("r+b") as file:
            self._offset_ns = memoryview(mmap.mmap(file.fileno(), 8)).cast("q")

    @property
    def moved(self):
        return self._offset_ns[0] != 0

    def advance(self, delta):
        """Whatever periodic work fell due meanwhile runs within a second or two. Sessions expire as they would."""
        assert delta.total_seconds() >= 0, "The scheduler would sleep until the clock caught up."
        self._offset_ns[0] += int(delta.total_seconds() * 1e9)

    def follow(self):
        """Put this process, and those it forks, on the clock, until `stop()` is called on the result."""
        journey = time_machine.travel(time.time())
        journey.start().time_ns = lambda: time_machine.escape_hatch.time.time_ns() + self._offset_ns[0]
        return journey
