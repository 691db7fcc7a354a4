"""Settings, from the environment. docs/configuration.md lists the variables."""

from index_site.settings.base import *  # noqa: F403, I001
from index_site.settings.accounts import *  # noqa: F403
from index_site.settings.api import *  # noqa: F403
from index_site.settings.services import *  # noqa: F403
from index_site.settings.sources import *  # noqa: F403
