from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError

from designer.text import quoted, suggestion
from designer.web.signin.links import reset_link


class Command(BaseCommand):
    help = "Prints a link at which someone can choose a new password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        try:
            people = {user.username.lower(): user for user in User.objects.filter(is_active=True)}
        except DatabaseError as error:
            raise CommandError(
                f"Cannot read the accounts ({error}). Set NESTWISE_DATA and DATABASE_URL as they "
                "are for `nestwise serve`."
            ) from None
        if (user := people.get(username.lower())) is None:
            raise CommandError(
                f"Nobody is called {quoted(username)}.{suggestion(username, people)}"
            )
        self.stdout.write((settings.PUBLIC_URL or "http://127.0.0.1:8000") + reset_link(user))
