"""Migrates the database in NESTWISE_DATA, and prints what each USER:PATH shows of its design.

An empty PostgreSQL in DATABASE_URL first gets the same rows, in the tables as they were then.
"""

import json
import sqlite3
import sys

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

import designer.wsgi  # noqa: F401

from django.contrib.auth.models import User  # isort: skip
from designer.models import Project  # isort: skip


@transaction.atomic
def copy_rows(stored):
    cursor = connection.cursor()
    cursor.execute("SET LOCAL TIME ZONE UTC")
    for table in connection.introspection.table_names():
        if table.startswith("designer_") or table == "auth_user":
            rows = stored.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            with cursor.copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


if connection.vendor == "postgresql":
    call_command("migrate", "auth", verbosity=0)
    call_command("migrate", "designer", "0003", verbosity=0)
    copy_rows(sqlite3.connect(settings.DATA_DIR / "nestwise.sqlite3"))
call_command("migrate", verbosity=0)
shown = {}
for visit in sys.argv[1:]:
    username, path = visit.split(":")
    client = Client(headers={"Host": "localhost"})
    client.force_login(User.objects.get(username=username))
    response = client.get(f"/d/{Project.objects.get().key}{path}")
    shown[visit] = (response.status_code, response.getvalue().decode())
json.dump(shown, sys.stdout)
