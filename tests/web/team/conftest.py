import pytest
from django.test import Client

from designer import edits
from designer.models import Membership
from designer.web import store


@pytest.fixture(autouse=True)
def _quick_passwords(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def join(project, django_user_model):
    """Makes someone with that role in `project` (None: an outsider), and returns their client."""

    def joined(username, role):
        user = django_user_model.objects.create_user(username, f"{username}@example.com")
        if role:
            Membership.objects.create(project=project, user=user, role=role)
        client = Client()
        client.force_login(user)
        client.user = user
        return client

    return joined


@pytest.fixture
def reviewer(join):
    return join("rita", "reviewer")


@pytest.fixture
def at(project):
    """at("reviews/1/") is that page of `project`; at("report/", "v1") is of a past state."""
    return lambda path="", state="": f"/d/{project.key}{state and '-'}{state}/{path}"


@pytest.fixture
def update(project, owner):
    def updated(element, by=owner, **changes):
        store.edit(project, by, lambda design: (edits.update(design, element, **changes), "Edited"))

    return updated


@pytest.fixture
def ask(signed_in, at):
    def asked(*reviewers, by=signed_in, title="First cut", summary=""):
        chosen = [client.user.pk for client in reviewers]
        return by.post(
            at("reviews/ask/"), {"title": title, "summary": summary, "reviewers": chosen}
        )

    return asked


@pytest.fixture
def verdict(project, at):
    def given(client, kind="approved", body="", seen=None):
        review = project.reviews.first()
        data = {"verdict": kind, "body": body, "seen": seen or review.version.number}
        return client.post(at(f"reviews/{review.number}/verdict/"), data)

    return given


@pytest.fixture
def sent_mail(settings, mailoutbox, django_capture_on_commit_callbacks):
    """sent_mail(action) runs it with email configured, and returns what was sent."""
    from designer.web.inbox.mail import sender

    settings.SENDS_EMAIL = True

    def sent(action):
        mailoutbox.clear()
        with django_capture_on_commit_callbacks(execute=True):
            action()
        sender.submit(list).result()
        return list(mailoutbox)

    return sent
