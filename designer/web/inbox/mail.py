"""Sends email off the request's thread, so that a slow or broken mail server stops nothing."""

import logging
from concurrent.futures import ThreadPoolExecutor

from django.core.mail import EmailMessage
from django.db import transaction

sender = ThreadPoolExecutor(max_workers=1, thread_name_prefix="mail")


def send_later(message: EmailMessage) -> None:
    transaction.on_commit(lambda: sender.submit(_send, message))


def _send(message: EmailMessage) -> None:
    try:
        message.send()
    except (OSError, ValueError) as error:
        logging.getLogger(__name__).error("Could not send email to %s: %s", message.to, error)
