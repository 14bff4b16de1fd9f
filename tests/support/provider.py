"""A stand-in for an OpenID provider, on loopback, whose tokens say whatever a test wants."""

import json
import threading
import time
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import ECKey, KeySet

_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")


class Provider(ThreadingHTTPServer):
    """`users` holds the ID token's claims, and `userinfo` what that endpoint says, both by subject."""

    def __init__(self, users):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.users, self.userinfo, self.is_down = users, {}, False
        self.key = ECKey.generate_key("P-256", auto_kid=True)

    def way_back(self, asked, sub):
        """The address to which signing in as `sub` leads. The code carries what the token needs."""
        query = dict(parse_qsl(urlsplit(asked).query))
        code = json.dumps({"sub": sub, "nonce": query["nonce"], "aud": query["client_id"]})
        return f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']})}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, path = self.server, urlsplit(self.path).path
        if path == "/authorization_endpoint":
            links = (f'<a href="{escape(provider.way_back(self.path, s))}">{s}</a>' for s in provider.users)
            self._answer(" ".join(links), "text/html")
        elif path == "/jwks_uri":
            self._answer(json.dumps(KeySet([provider.key]).as_dict(private=False)))
        elif path == "/userinfo_endpoint":
            sub = self.headers["authorization"].split()[1]
            self._answer(json.dumps({"sub": sub} | provider.userinfo.get(sub, {})))
        else:
            metadata = {"issuer": provider.url, "id_token_signing_alg_values_supported": ["ES256"]}
            self._answer(json.dumps(metadata | {name: f"{provider.url}/{name}" for name in _ENDPOINTS}))

    def do_POST(self):
        provider, now = self.server, int(time.time())
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        claims = json.loads(form["code"]) | {"iss": provider.url, "iat": now, "exp": now + 3600}
        header = {"alg": "ES256", "kid": provider.key.kid}
        token = jwt.encode(header, claims | provider.users[claims["sub"]], provider.key)
        self._answer(json.dumps({"id_token": token, "access_token": claims["sub"], "token_type": "Bearer"}))

    def _answer(self, body, kind="application/json"):
        if not self.server.is_down:
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_provider(users):
    with Provider(users) as provider:
        threading.Thread(target=provider.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
