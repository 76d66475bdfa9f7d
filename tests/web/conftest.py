import atexit
import os
import shutil
import tempfile

import django
import pytest

# Before Django reads its settings, so that no test touches a real data folder.
os.environ["NESTWISE_DATA"] = tempfile.mkdtemp(prefix="nestwise-tests-")
os.environ["DJANGO_SETTINGS_MODULE"] = "designer.settings"
atexit.register(shutil.rmtree, os.environ["NESTWISE_DATA"], ignore_errors=True)
django.setup()


@pytest.fixture
def owner(db, django_user_model):
    return django_user_model.objects.create_user("olive")


@pytest.fixture
def colleague(db, django_user_model):
    return django_user_model.objects.create_user("colin")


@pytest.fixture
def signed_in(client, owner):
    """The test client, signed in as `owner`."""
    client.force_login(owner)
    return client


@pytest.fixture
def project(owner):
    """A small blog that belongs to `owner`."""
    from designer.web import store
    from tests.support.small_blog import small_blog

    return store.create(owner, small_blog())
