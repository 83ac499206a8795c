"""Microsoft's sign-in service on loopback, with the device flow of RFC 8628 as MSAL's source expects it."""

import base64
import json
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl

from tests.delivery.canvas_server import serving

CLIENT, TENANT = "11111111-2222-3333-4444-555555555555", "example.edu"
SCOPE = "https://outlook.office.com/SMTP.Send"


def encoded(claims):
    return base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")


class Entra(HTTPServer):
    """`refusals` lists the (error, description) to answer token requests with. `mail` takes only the newest token."""

    def __init__(self, mail):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.mail = f"https://127.0.0.1:{self.server_port}", mail
        self.refusals, self.grants, self.lifetime, self.refresh_token = [], [], 3600, ""

    def issue(self):
        self.mail.secret = f"access-{len(self.grants)}"
        self.refresh_token = f"refresh-{len(self.grants)}-" + "x" * 1500  # more than Windows' keyring holds
        now = int(time.time())
        claims = {"iss": f"{self.url}/{TENANT}/v2.0", "aud": CLIENT, "sub": "1", "iat": now, "exp": now + 3600}
        return {
            "token_type": "Bearer",
            "scope": SCOPE,
            "expires_in": self.lifetime,
            "access_token": self.mail.secret,
            "refresh_token": self.refresh_token,
            "id_token": f"e30.{encoded(claims | {'preferred_username': 'reyes@example.edu'})}.",
            "client_info": encoded({"uid": "1", "utid": TENANT}),
        }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _reply(self, status, body):
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def _refuse(self, error, description):
        self._reply(400, {"error": error, "error_description": f"{description}\r\nTrace ID: 1\r\nTimestamp: now"})

    def do_GET(self):
        base = f"{self.server.url}/{TENANT}"
        if self.path != f"/{TENANT}/v2.0/.well-known/openid-configuration":
            return self._refuse("invalid_tenant", "AADSTS90002: Tenant not found.")
        names = {"authorization": "authorize", "token": "token", "device_authorization": "devicecode"}
        endpoints = {f"{name}_endpoint": f"{base}/oauth2/v2.0/{path}" for name, path in names.items()}
        return self._reply(200, endpoints | {"issuer": f"{base}/v2.0"})

    def do_POST(self):
        entra, form = self.server, dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if form["client_id"] != CLIENT:
            return self._refuse("unauthorized_client", "AADSTS700016: The application was not found.")
        if self.path.endswith("/devicecode"):
            assert {SCOPE, "offline_access"} <= set(form["scope"].split())
            page = f"{entra.url}/devicelogin"
            return self._reply(
                200, {"device_code": "d", "user_code": "ABCD1234", "verification_uri": page, "interval": 0}
            )
        entra.grants.append(form["grant_type"].rpartition(":")[2])
        if entra.refusals:
            return self._refuse(*entra.refusals.pop(0))
        if form["grant_type"] == "refresh_token" and form["refresh_token"] != entra.refresh_token:
            return self._refuse("invalid_grant", "AADSTS9002313: Invalid request.")
        return self._reply(200, entra.issue())


def entra_server(tls, mail):
    server = Entra(mail)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    return serving(server)
