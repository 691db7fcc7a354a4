import gc
import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "index_site.settings")
application = get_wsgi_application()
# By default, every few dozen pages wait for a sweep of the whole heap.
gc.set_threshold(20_000)
