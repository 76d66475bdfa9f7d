"""The process that `jobs.start` starts."""

import os
import sys

import django

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "designer.settings")
    django.setup()
    from designer.web.measure.jobs import work

    number, clients, outgrow_cache = map(int, sys.argv[1:])
    work(number, clients, outgrow_cache=bool(outgrow_cache))
