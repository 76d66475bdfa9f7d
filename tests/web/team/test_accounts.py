import re
from datetime import timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from designer import limits
from designer.models import Invitation, Project, ShareLink
from designer.web import store
from designer.web.signin import links
from tests.support.small_blog import small_blog

PASSWORD = "plum tree lantern"


def link_in(response):
    return re.search(r'id="secret-link" value="http://testserver([^"]+)"', response.text)[1]


@pytest.fixture
def invitation(signed_in, at):
    return link_in(signed_in.post(at("share/invite/"), {"role": "reviewer"}))


def sign_up(link, username="rita", password=PASSWORD):
    client = Client()
    client.get(link)
    return client, client.post("/join/", {"username": username, "password": password})


def sign_in(username, password=PASSWORD, **extra):
    return Client().post("/sign-in/", {"login": username, "password": password}, **extra)


def test_an_invitation_makes_one_account_with_its_role(invitation, project, at):
    assert invitation.split("/")[2] not in str(Invitation.objects.values().get())
    assert "Join “Blog”" in Client().get(invitation, follow=True).text
    client, response = sign_up(invitation, " Rita ")
    assert response.url == at()
    assert client.get(at("history/")).status_code == 200
    assert project.memberships.get().role == "reviewer"
    assert sign_in("RITA").status_code == 302
    assert sign_up(invitation, "second")[1].status_code == 403


def test_a_used_invitation_takes_a_member_to_the_design_and_nobody_else(invitation, join, at):
    member, _ = sign_up(invitation)
    assert member.get(invitation).url == at()
    page = join("out", None).get(invitation, follow=True).text
    assert "signed in as out" in page
    assert "Blog" not in page + Client().get(invitation, follow=True).text


@pytest.mark.parametrize(
    ("username", "password", "message"),
    [
        ("OLIVE", PASSWORD, "already has this username"),
        ("<b>", PASSWORD, "Use letters and digits"),
        ("rita", "short", "too short"),
        ("rita", "password123", "too common"),
    ],
)
def test_a_bad_form_does_not_spend_the_invitation(invitation, username, password, message):
    assert message in sign_up(invitation, username, password)[1].text
    assert sign_up(invitation)[1].status_code == 302


@pytest.mark.parametrize("end", ["expired", "revoked", "sender off", "design deleted", "guessed"])
def test_an_ended_invitation_admits_nobody(invitation, end, signed_in, at):
    client = Client()
    client.get("/join/guess/" if end == "guessed" else invitation)
    if end == "expired":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif end == "revoked":
        signed_in.post(at("share/revoke/"), {"invitation": Invitation.objects.get().pk})
    elif end == "sender off":
        User.objects.update(is_active=False)
    elif end == "design deleted":
        Project.objects.update(deleted_at=timezone.now())
    assert client.post("/join/", {"username": "rita", "password": PASSWORD}).status_code == 403
    assert User.objects.count() == 1


def test_sign_up_is_closed_unless_opened(db, settings):
    assert sign_up("/join/")[1].status_code == 403
    settings.OPEN_SIGNUP = True
    assert sign_up("/join/")[1].url == "/"


@pytest.mark.parametrize(("had", "has"), [(None, "reviewer"), ("editor", "editor")])
def test_an_existing_account_accepts_and_never_loses_rank(invitation, join, project, had, has):
    client = join("eddy", had)
    client.get(invitation)
    client.post("/join/")
    assert project.memberships.get().role == has


def test_the_solo_owner_takes_a_name_and_password_and_keeps_everything(db, client):
    project = store.create(links.owner(), small_blog())
    unused = links.new_link(links.owner())
    client.get(links.new_link(links.owner()))
    client.post("/account/", {"username": "olga", "first_name": "Olga N"})
    client.post("/password/set/", {"password1": PASSWORD, "password2": PASSWORD})
    assert client.get(project.get_absolute_url()).status_code == 200
    elsewhere = Client()
    elsewhere.post("/sign-in/", {"login": "olga", "password": PASSWORD})
    assert project.key in elsewhere.get("/").text
    assert links.owner().username == "olga"
    assert Client().get(unused).status_code == 403


@pytest.mark.parametrize("typed", [f"{PASSWORD} ", f" {PASSWORD}", f"{PASSWORD}\N{NO-BREAK SPACE}"])
def test_a_password_works_as_it_was_typed_on_joining(invitation, typed):
    client, _ = sign_up(invitation, password=typed)
    assert [sign_in("rita", each).status_code for each in (typed, PASSWORD)] == [302, 200]
    rita = User.objects.get(username="rita")
    rita.set_password(PASSWORD)  # As joining once stored it.
    rita.save()
    assert client.post("/sign-in/", {"login": "rita", "password": typed}).status_code == 302
    new = {"password1": "another long phrase", "password2": "another long phrase"}
    assert client.post("/password/change/", {"oldpassword": "wrong ", **new}).status_code == 200
    assert client.post("/password/change/", {"oldpassword": typed, **new}).status_code == 302


def test_signing_out_warns_only_those_who_could_not_sign_in_again(invitation, client):
    client.force_login(links.owner())
    assert "Set a password first" in client.post("/sign-out/").text
    assert client.get("/").status_code == 200
    client.post("/sign-out/", {"anyway": "1"})
    assert client.get("/").status_code == 302
    assert sign_up(invitation)[0].post("/sign-out/").url == "/sign-in/"


def test_guessing_a_password_is_cut_off_from_any_address(invitation):
    sign_up(invitation)
    for attempt in range(5):
        assert "not correct" in sign_in("rita", "wrong", REMOTE_ADDR=f"192.0.2.{attempt}").text
    assert "Too many failed" in sign_in("rita").text


def reset(link, password):
    client = Client()
    form = client.get(link, follow=True).request["PATH_INFO"]
    return client.post(form, {"password1": password, "password2": password})


def test_a_command_issues_a_reset_link_that_works_once(invitation, at):
    old_browser, _ = sign_up(invitation)
    call_command("resetlink", "Rita", stdout=(out := StringIO()))
    link = out.getvalue().strip().removeprefix("http://127.0.0.1:8000")
    assert reset(link, "another long phrase").url == "/"
    assert sign_in("rita", "another long phrase").status_code == 302
    assert old_browser.get(at()).status_code == 302
    assert "has been used" in Client().get(link, follow=True).text
    with pytest.raises(CommandError, match="Did you mean “rita”"):
        call_command("resetlink", "ritta")


def test_the_instance_owner_manages_people(db, client):
    client.force_login(links.owner())
    rita, _ = sign_up(link_in(client.post("/people/invite/")))
    user = User.objects.get(username="rita")
    project, manage = store.create(user, small_blog()), f"/people/{user.pk}/"
    assert client.get(project.get_absolute_url()).status_code == 404
    assert client.post(manage, {"action": "take"}).status_code == 400
    reset(link_in(client.post(manage, {"action": "reset"})), "another long phrase")
    rita.post("/sign-in/", {"login": "rita", "password": "another long phrase"})
    assert rita.get("/").status_code == 200
    client.post(manage, {"action": "off"})
    assert rita.get("/").status_code == 302
    assert sign_in("rita", "another long phrase").url == "/sign-in/inactive/"
    client.post(manage, {"action": "take"})
    assert client.get(project.get_absolute_url()).status_code == 200


def test_reset_is_by_email_only_where_email_is_configured(reviewer, request):
    assert "resetlink" in Client().get("/password/reset/").text
    sent_mail = request.getfixturevalue("sent_mail")
    assert sent_mail(lambda: Client().post("/password/reset/", {"email": "no@example.com"})) == []
    [mail] = sent_mail(lambda: Client().post("/password/reset/", {"email": "rita@example.com"}))
    assert mail.subject == "[Nestwise] Reset your password"
    assert mail.body.startswith("Hello rita,")
    reset(re.search(r"/password/reset/\S+", mail.body)[0], PASSWORD)
    assert sign_in("rita").status_code == 302


@pytest.mark.parametrize("end", ["expired", "revoked"])
def test_a_share_link_ends_even_for_those_inside(signed_in, at, end):
    link, guest = link_in(signed_in.post(at("share/link/"), {"days": "7"})), Client()
    assert link.split("/")[2] not in str(ShareLink.objects.values().get())
    response = guest.get(link)
    assert (response.url, response["Referrer-Policy"]) == (at(), "no-referrer")
    assert link.split("/")[2] not in guest.get(at()).text
    assert guest.get(at("file/")).status_code == 200
    if end == "expired":
        ShareLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    else:
        signed_in.post(at("share/revoke/"), {"link": ShareLink.objects.get().pk})
    for path in (at(), at("file/"), link):
        page = guest.get(path)
        assert (page.status_code, "Ask its sender for a new one" in page.text) == (404, True)
        assert 'class="button"' not in page.text
    assert "Ask its sender" in guest.get(at("picture/"), headers={"HX-Request": "true"}).text


def test_a_share_link_opens_no_other_design(project, owner):
    other, guest = store.create(owner, small_blog()), Client()
    guest.get(f"/s/{ShareLink(project=project).issue(None)}/")
    assert guest.get(other.get_absolute_url()).status_code == 302


def test_roles_change_end_and_pass_on(signed_in, reviewer, project, at):
    def give(role):
        return signed_in.post(at("share/member/"), {"user": reviewer.user.pk, "role": role})

    assert give("admin").status_code == 400
    give("none")
    assert reviewer.get(at()).status_code == 404
    assert "Blog" not in reviewer.get("/inbox/").text
    give("editor")
    assert project.key in reviewer.get("/").text
    give("owner")
    assert signed_in.post(at("delete/")).status_code == 403
    assert reviewer.post(at("share/leave/")).status_code == 400
    signed_in.post(at("share/leave/"))
    assert signed_in.get(at()).status_code == 404


def test_a_flood_is_refused_and_stops_nobody_else(signed_in, colleague, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_PER_MINUTE", 3)
    assert [signed_in.get("/inbox/").status_code for _ in range(4)] == [200, 200, 200, 429]
    signed_in.force_login(colleague)
    assert signed_in.get("/inbox/").status_code == 200


def test_posting_too_fast_is_refused(signed_in, at, settings):
    settings.ACCOUNT_RATE_LIMITS = {"post": "2/m/user"}
    answers = [signed_in.post(at("threads/new/"), {"body": "x"}) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 400]
