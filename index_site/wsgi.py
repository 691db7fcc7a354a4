import gc
import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "index_site.settings")
application = get_wsgi_application()
import_module(settings.ROOT_URLCONF)
# By default, every few dozen pages wait for a sweep of the whole heap, which is mostly code.
gc.freeze()
gc.set_threshold(20_000)
