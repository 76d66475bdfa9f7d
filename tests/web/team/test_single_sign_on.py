"""In Chromium, because the page's security policy must let the trip to the provider through."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import serving, settle, visitor
from tests.support.openid import CLIENT, SECRET, openid_provider


@pytest.mark.slow
def test_the_provider_signs_in_only_those_invited_or_connected(tmp_path, chromium):
    with (
        openid_provider() as provider,
        serving(
            tmp_path,
            NESTWISE_OIDC_URL=provider.url,
            NESTWISE_OIDC_CLIENT_ID=CLIENT,
            NESTWISE_OIDC_SECRET=SECRET,
            NESTWISE_OIDC_NAME="Acme",
            NO_PROXY="127.0.0.1",
        ) as app,
        visitor(chromium) as owner,
        visitor(chromium) as page,
    ):

        def arrive(url, **person):
            provider.person = {"email": "olga@example.com", "email_verified": True, **person}
            # A design left open would go on asking, and be refused.
            settle(page)
            page.goto("about:blank")
            page.context.clear_cookies()
            page.goto(url)
            page.get_by_role("button", name="Continue with Acme").click()

        owner.goto(app.link)
        owner.get_by_role("button", name="Create design").click()
        owner.get_by_role("button", name="Share").click()
        owner.get_by_role("button", name="Invite").click()
        invitation = owner.get_by_label("Invitation link").input_value()
        owner.goto(f"{app.url}/account/")
        owner.get_by_label("Email").fill("olga@example.com")
        owner.get_by_role("button", name="Save").click()

        # Neither the owner's address nor their username opens the owner's account.
        arrive(app.url, sub="1", preferred_username="owner")
        expect(page.get_by_role("heading", name="You need an invitation")).to_be_visible()

        arrive(invitation, sub="1", preferred_username="owner", name="Rita Rao")
        expect(page.get_by_text("Reviewer", exact=True)).to_be_visible()
        arrive(app.url, sub="1")
        expect(page.get_by_role("link", name="Untitled design")).to_be_visible()
        arrive(app.url, sub="2")
        expect(page.get_by_role("heading", name="You need an invitation")).to_be_visible()

        owner.get_by_role("button", name="Connect to Acme").click()
        expect(owner.get_by_text("You can sign in with Acme")).to_be_visible()
        arrive(f"{app.url}/people/", sub="2")
        expect(page.get_by_text("Signed in")).to_have_count(2)
        assert "Traceback" not in app.log.read_text()
