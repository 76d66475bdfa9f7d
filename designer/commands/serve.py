"""`nestwise serve`: migrates the database, prints the owner's link and runs the app."""

import os
import threading
import webbrowser
from argparse import ArgumentParser, Namespace

from designer.errors import InputError

EVERY_ADDRESS = ("0.0.0.0", "::")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (127.0.0.1)")
    parser.add_argument("--port", type=int, default=8000, help="port to listen on (8000)")
    parser.add_argument("--data", metavar="DIR", help="folder for the database and the secret key")
    parser.add_argument("--no-browser", action="store_true", help="do not open the browser")


def run(arguments: Namespace) -> int:
    host, port = arguments.host, arguments.port
    if not 0 < port < 65536:
        raise InputError("--port must be between 1 and 65535.")
    if arguments.data:
        os.environ["NESTWISE_DATA"] = arguments.data

    # Settings are read on import, so nothing of Django's may load before the lines above.
    from designer.wsgi import application  # isort: skip
    from django.conf import settings
    from django.core.management import call_command
    from django.db import DatabaseError, connection, connections

    from designer.web.server import listen
    from designer.web.signin.links import new_link, owner

    name = "localhost" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    try:
        server = listen(application, host, port)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "no such address"
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another with --host or --port."
        ) from None
    address = settings.PUBLIC_URL or f"http://{name}:{port}"
    try:
        if connection.vendor == "postgresql":
            # Processes that start together take turns. Closing the connection ends the turn.
            connection.cursor().execute("SELECT pg_advisory_lock(hashtext('nestwise migrate'))")
        call_command("migrate", verbosity=0, interactive=False)
        call_command("clearsessions")
        # A hosted app's output goes to a log, which should hold no way in that is not needed.
        needs_link = not (settings.PUBLIC_URL and owner().has_usable_password())
        link = address + (new_link(owner()) if needs_link else "/")
    except DatabaseError as error:
        raise InputError(f"Cannot use the database: {error}") from None
    connections.close_all()

    print(f"Nestwise is running, with its data in {settings.DATA_DIR}. Stop it with Ctrl+C.")
    print("This link signs you in, once:" if needs_link else "Sign in at:")
    print(f"\n    {link}\n", flush=True)
    if not arguments.no_browser:
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    server.run()
    return 0
