import os

from django.core.wsgi import get_wsgi_application

from designer.collector import collect_seldom

collect_seldom()
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "designer.settings")
application = get_wsgi_application()
