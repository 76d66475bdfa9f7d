from datetime import timedelta

from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from designer.models import SignInLink
from designer.web.signin import links


def test_the_link_signs_the_owner_in_once(db, client):
    link = links.new_link(links.owner())
    assert client.get("/").status_code == 302
    assert "Your designs" in client.get(link, follow=True).text
    assert Client().get(link).status_code == 403


def test_an_old_link_is_refused(db, client):
    link = links.new_link(links.owner())
    SignInLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert client.get(link).status_code == 403


def test_htmx_is_told_of_an_expired_sign_in_instead_of_redirected(client, project):
    assert client.get("/", headers={"HX-Request": "true"}).status_code == 401


def test_pages_carry_a_strict_policy(signed_in, project):
    response = signed_in.get(project.get_absolute_url())
    assert response.status_code == 200
    assert "default-src 'none'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]


def test_no_migration_is_pending(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)
