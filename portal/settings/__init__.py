"""Settings. A deployment changes them through COUNTERSIGN_* variables."""

from portal.settings.api import *  # noqa: F403
from portal.settings.base import *  # noqa: F403
from portal.settings.documents import *  # noqa: F403
from portal.settings.jobs import *  # noqa: F403
from portal.settings.logs import *  # noqa: F403
from portal.settings.mail import *  # noqa: F403
from portal.settings.notifications import *  # noqa: F403
from portal.settings.security import *  # noqa: F403
from portal.settings.sign_in import *  # noqa: F403
from portal.settings.storage import *  # noqa: F403
