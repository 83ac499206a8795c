"""A real SMTP server on loopback that can be told to misbehave."""

import asyncio
import base64
import email
import email.policy
import ssl
import threading
from contextlib import contextmanager

import trustme
from aiosmtpd.smtp import SMTP, AuthResult

DROP = "drop"
KEEP_AND_DROP = "keep and drop"


def certified(folder, name="127.0.0.1"):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(name).configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    return context


class Mailroom:
    """`script[command, address]` lists the replies to give before behaving well."""

    def __init__(self):
        self.script, self.letters, self.logins = {}, [], []
        self.secret, self.refusal = None, "535 5.7.139 Authentication unsuccessful"
        self.port = None
        self.connections = 0
        self.changed = threading.Condition()

    @property
    def delivered(self):
        return [address for addresses, _ in self.letters for address in addresses]

    def settings(self, **more):
        basics = {"host": "127.0.0.1", "port": self.port, "security": "none", "sender": "Dr Reyes <reyes@example.edu>"}
        return {"smtp": basics | {"retry_seconds": 0} | more}

    def wait_until_idle(self):
        with self.changed:
            assert self.changed.wait_for(lambda: not self.connections, 60)

    def _scripted(self, server, command, address):
        replies = self.script.get((command, address))
        reply = replies.pop(0) if replies else None
        if reply in (DROP, KEEP_AND_DROP):
            server.transport.abort()
        return reply

    async def handle_MAIL(self, server, session, envelope, address, options):
        if reply := self._scripted(server, "MAIL", None):
            return reply
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if reply := self._scripted(server, "RCPT", address):
            return reply
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        reply = self._scripted(server, "DATA", envelope.rcpt_tos[0])
        if reply in (None, KEEP_AND_DROP):
            letter = email.message_from_bytes(envelope.content, policy=email.policy.default)
            self.letters.append((envelope.rcpt_tos, letter))
        return reply or "250 2.0.0 Queued"

    async def auth_XOAUTH2(self, server, arguments):
        user, bearer, *_ = base64.b64decode(arguments[1]).decode().split("\1")
        self.logins.append((user, bearer))
        if not (success := bearer == f"auth=Bearer {self.secret}"):
            await server.challenge_auth('{"status":"401"}')
        return AuthResult(success=success, handled=False, auth_data=user if success else None)

    def check_password(self, server, session, envelope, mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        success = given.password.decode() == self.secret
        refusal = None if success else self.refusal
        return AuthResult(success=success, handled=False, message=refusal)


class _Counted(SMTP):
    def _count(self, change):
        with self.event_handler.changed:
            self.event_handler.connections += change
            self.event_handler.changed.notify_all()

    def connection_made(self, transport):
        if self.transport is None:  # STARTTLS calls this again
            self._count(1)
        super().connection_made(transport)

    def connection_lost(self, error):
        super().connection_lost(error)
        self._count(-1)


@contextmanager
def mail_server(*, implicit_tls=None, **options):
    room, loop = Mailroom(), asyncio.new_event_loop()

    def session():
        return _Counted(room, hostname="mail.example.edu", authenticator=room.check_password, loop=loop, **options)

    server = loop.run_until_complete(loop.create_server(session, "127.0.0.1", 0, ssl=implicit_tls))
    room.port = server.sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield room
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        for task in asyncio.all_tasks(loop):
            task.cancel()
        loop.run_until_complete(asyncio.sleep(0))
        loop.close()
