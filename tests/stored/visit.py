"""Migrates the database in NESTWISE_DATA, and prints what each USER:PATH shows of its design."""

import json
import sys

from django.core.management import call_command
from django.test import Client

import designer.wsgi  # noqa: F401

from django.contrib.auth.models import User  # isort: skip
from designer.models import Project  # isort: skip

call_command("migrate", verbosity=0)
shown = {}
for visit in sys.argv[1:]:
    username, path = visit.split(":")
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get(username=username))
    response = client.get(f"/d/{Project.objects.get().key}{path}")
    shown[visit] = (response.status_code, response.getvalue().decode())
json.dump(shown, sys.stdout)
