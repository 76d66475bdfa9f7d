"""Someone without a browser, who uses a running server's real forms over HTTP."""

import requests

from tests.support.forms import Page


class Person:
    def __init__(self, url, **headers):
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.session.headers.update(headers, Connection="close")

    def get(self, path, **options):
        return self.session.get(self.url + path, timeout=120, **options)

    def post(self, path, data=None, **options):
        token = {"X-CSRFToken": self.session.cookies["nestwise_csrf"]}
        headers = token | options.pop("headers", {})
        return self.session.post(self.url + path, data, headers=headers, timeout=120, **options)

    def form(self, path, slug):
        return Page(self.get(path)).form(slug)

    def send(self, form, **typed):
        return form.send(self, **typed)
