"""Plays Identity-Aware Proxy: signs assertions with a test key, and serves the public half."""

import json
import time

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from google.auth import jwt
from google.auth.crypt import ES256Signer
from werkzeug import Request, Response

from tests.support.servers import serving

AUDIENCE = "/projects/123456/global/backendServices/987654"


def public_pem(private_key):
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return private_key.public_key().public_bytes(serialization.Encoding.PEM, form).decode()


class Iap:
    def __init__(self):
        self.public_keys, self.fetches, self.down = {}, 0, False
        self.rotate()

    def __enter__(self):
        self._serving = serving(Request.application(lambda request: self._keys(request)))
        self.address = self._serving.__enter__().removeprefix("http://")
        return self

    def __exit__(self, *error):
        self._serving.__exit__(*error)

    def _keys(self, request):
        self.fetches += 1
        if self.down or request.path != "/iap/verify/public_key":
            return Response(status=503)
        return Response(json.dumps(self.public_keys), mimetype="application/json")

    def rotate(self):
        key, key_id = ec.generate_private_key(ec.SECP256R1()), f"key{len(self.public_keys)}"
        self.public_keys[key_id] = public_pem(key)
        self.signer = ES256Signer(key, key_id)

    def headers(self, email, signer=None, **changed):
        now = int(time.time())
        claims = {"iss": "https://cloud.google.com/iap", "aud": AUDIENCE, "email": email}
        claims |= {"sub": "accounts.google.com:1", "iat": now, "exp": now + 600} | changed
        claims = {name: value for name, value in claims.items() if value is not None}
        return {"X-Goog-IAP-JWT-Assertion": jwt.encode(signer or self.signer, claims).decode()}

    def environment(self, config_path):
        """What a deployed function needs to start and to trust this key."""
        return {
            "ADK_INSPECT_CONFIG": str(config_path),
            "ADK_INSPECT_AUDIENCE": AUDIENCE,
            "ADK_INSPECT_IAP_ENDPOINT": self.address,
        }
