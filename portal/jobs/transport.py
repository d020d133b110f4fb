"""The embedded broker: Celery's filesystem transport, made to deliver only whole messages."""

from pathlib import Path
from time import time_ns
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Without fan-out there is no shared routing file for processes to race over.
    supports_fanout = False

    def get_table(self, exchange: str) -> Any:
        return self.state.exchanges[exchange]["table"]  # type: ignore[index]

    def _put(self, queue: str, payload: dict[str, Any], **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{time_ns()}_{uuid4()}.draft")
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
