"""A small OpenID Connect provider on loopback, which signs in whoever `provider.person` is."""

import json
import secrets
import threading
import time
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT, SECRET = "nestwise", "the client's secret"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if address.path == "/authorize":
            code = secrets.token_hex()
            provider.challenges[code] = query["code_challenge"]
            back = urlencode({"code": code, "state": query["state"]})
            return self._answer({}, 302, Location=f"{query['redirect_uri']}?{back}")
        if address.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(provider.key.public_key(), as_dict=True)
            return self._answer({"keys": [{**key, "kid": "1", "alg": "RS256"}]})
        if address.path == "/userinfo":
            return self._answer(provider.person)
        return self._answer({
            "issuer": provider.url, "authorization_endpoint": f"{provider.url}/authorize",
            "token_endpoint": f"{provider.url}/token", "jwks_uri": f"{provider.url}/keys",
            "userinfo_endpoint": f"{provider.url}/userinfo",
        })  # fmt: skip

    def do_POST(self):
        provider = self.server
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        proof = urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if (provider.challenges.pop(form["code"]), form["client_secret"]) != (
            proof.decode(),
            SECRET,
        ):
            return self._answer({"error": "invalid_grant"}, 400)
        claims = {"iss": provider.url, "aud": CLIENT, "exp": time.time() + 600, **provider.person}
        token = jwt.encode(claims, provider.key, "RS256", {"kid": "1"})
        return self._answer({"access_token": "a", "token_type": "Bearer", "id_token": token})

    def _answer(self, value, status=200, **headers):
        self.send_response(status)
        for name, text in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@contextmanager
def openid_provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as provider:
        provider.url, provider.challenges = f"http://127.0.0.1:{provider.server_port}", {}
        provider.key = rsa.generate_private_key(65537, 2048)
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
