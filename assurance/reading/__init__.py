"""Everything between users' files and a Bundle."""

from typing import TYPE_CHECKING, Any

from assurance.reading.limits import Limits

if TYPE_CHECKING:
    from assurance.reading.loading import load_bundle
    from assurance.reading.saved import save_bundle

__all__ = ["Limits", "load_bundle", "save_bundle"]


def __getattr__(name: str) -> Any:
    # The portal's settings need Limits, and Polars must not be loaded in a process that will fork.
    if name == "load_bundle":
        from assurance.reading.loading import load_bundle

        return load_bundle
    if name == "save_bundle":
        from assurance.reading.saved import save_bundle

        return save_bundle
    raise AttributeError(name)
