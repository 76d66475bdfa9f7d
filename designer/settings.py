"""Django's settings, read from the environment."""

from pathlib import Path
from typing import Any

import environ

from designer import limits
from designer.data_folder import data_folder, secret_key
from designer.hosting import public_address

env = environ.Env()

# A wheel carries templates/ and static/ inside the package; a checkout keeps them beside it.
PACKAGE = Path(__file__).resolve().parent
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
DATA_DIR = data_folder()

DEBUG = env.bool("NESTWISE_DEBUG", default=False)
SECRET_KEY = env.str("NESTWISE_SECRET_KEY", default="") or secret_key(DATA_DIR)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("NESTWISE_HOSTS", default=[])]

_address = public_address(env.str("NESTWISE_URL", default=""))
PUBLIC_URL = _address.geturl()
if _address.hostname:
    ALLOWED_HOSTS.append(_address.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
_is_https = _address.scheme == "https"
if _is_https:
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _address.netloc
    SECURE_HSTS_SECONDS = 60 * 60 * 24 * 365
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# The one address whose X-Forwarded-For and X-Forwarded-Proto `nestwise serve` believes.
TRUSTED_PROXY = env.str("NESTWISE_PROXY", default="127.0.0.1" if _is_https else "")

INSTALLED_APPS = [
    "designer",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "designer.web.middleware.security_headers",
    "designer.web.middleware.quiet_refusals",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "designer.web.rates.limit_requests",
    "designer.web.saving.once.carry_out_once",
    "allauth.account.middleware.AccountMiddleware",
    "designer.web.middleware.SignInRequired",
    "designer.web.middleware.ExplainRefusals",
    "designer.web.turns.TakeTurns",
]
ROOT_URLCONF = "designer.urls"
WSGI_APPLICATION = "designer.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "designer.web.people.sign_in_options",
                "designer.web.inbox.notices.inbox_context",
            ],
            "builtins": [
                "django.templatetags.static",
                "designer.web.filters",
                "designer.web.editors.tags",
                "designer.web.people",
                "designer.web.comments.filters",
            ],
        },
    }
]

_database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", default="")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "nestwise.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    # IMMEDIATE makes writers queue for the lock, where they would otherwise fail on upgrading it.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
    _database["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Holds the counts of the rate limits, where every app process sees them.
CACHES = {
    "default": {
        "BACKEND": "designer.web.disk.Cache",
        "LOCATION": "designer_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "designer.web.signin.passwords.TrimmedPassword",
]
_passwords = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_passwords}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_passwords}.CommonPasswordValidator"},
    {"NAME": f"{_passwords}.UserAttributeSimilarityValidator"},
]
PASSWORD_RESET_TIMEOUT = 60 * 60 * 24
OPEN_SIGNUP = env.bool("NESTWISE_OPEN_SIGNUP", default=False)
ACCOUNT_ADAPTER = "designer.web.signin.adapters.Accounts"
ACCOUNT_FORMS = {"change_password": "designer.web.signin.passwords.ChangePassword"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Nestwise] "
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_PRESERVE_USERNAME_CASING = False
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_USERNAME_VALIDATORS = "designer.web.accounts.forms.USERNAME_RULES"
ACCOUNT_RATE_LIMITS = {"post": f"{limits.POSTS_PER_MINUTE}/m/user"}

SOCIALACCOUNT_ADAPTER = "designer.web.signin.adapters.SingleSignOn"
OIDC_NAME = ""
if _provider := env.str("NESTWISE_OIDC_URL", default=""):
    OIDC_NAME = env.str("NESTWISE_OIDC_NAME", default="single sign-on")
    _client = {
        "provider_id": "sso",
        "name": OIDC_NAME,
        "client_id": env.str("NESTWISE_OIDC_CLIENT_ID", default=""),
        "secret": env.str("NESTWISE_OIDC_SECRET", default=""),
        "settings": {"server_url": _provider, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_client]}}

SENDS_EMAIL = bool(env.str("NESTWISE_EMAIL_URL", default=""))
vars().update(env.email_url("NESTWISE_EMAIL_URL") if SENDS_EMAIL else {})
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str(
    "NESTWISE_EMAIL_FROM", default=f"Nestwise <nestwise@{_address.hostname or 'localhost'}>"
)

# The only MongoDB that the app ever connects to: where the Measure button runs.
MEASURE_URI = env.str("NESTWISE_MEASURE_URI", default="")
MEASURE_CLIENTS = env.int("NESTWISE_MEASURE_CLIENTS", default=8)
MEASURE_BUDGET: dict[str, Any] = {
    name: cast(value)
    for name, cast in (("records", int), ("megabytes", float), ("seconds", float))
    if (value := env.str(f"NESTWISE_MEASURE_{name.upper()}", default=""))
}

# Cookies ignore the port, so Django's default names would clash with other local apps.
SESSION_COOKIE_NAME = "nestwise_session"
CSRF_COOKIE_NAME = "nestwise_csrf"
CSRF_FAILURE_VIEW = "designer.web.middleware.stale_form"
SESSION_COOKIE_AGE = 60 * 60 * 24 * 90
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.FORM_BYTES
DATA_UPLOAD_MAX_NUMBER_FILES = limits.IMPORT_FILES + 1  # and the pasted text
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2 * limits.FIELDS_PER_LEVEL

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

USE_I18N = False
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "django.security.RequestDataTooBig": {"level": "CRITICAL"},
        "django.security.TooManyFilesSent": {"level": "CRITICAL"},
    },
}
