"""Trace exports of other tools, as events.

`recognition` names a file's format. That format's module maps its records to spans and does nothing else: `tree`
decides which spans count, `tasks` groups them, `scores` labels the groups, and `results` writes it all down.
"""

from assurance.importers.importing import choices, import_traces
from assurance.importers.recognition import recognise
from assurance.importers.results import Imported
from assurance.importers.source import Embedded
from assurance.importers.tasks import TaskKeyChoice

__all__ = ["Embedded", "Imported", "TaskKeyChoice", "choices", "import_traces", "recognise"]
