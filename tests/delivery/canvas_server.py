"""Canvas on loopback, as its REST documentation describes it: course 7, with the group assignment 9."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import Request, urlopen

TOKEN = "7~secret-token"
PAGE = 2
"""Canvas caps `per_page` at a number that it does not state."""

HANG, SAVE_AND_HANG, SAVE_AND_502 = "hang", "save and hang", "save and 502"


def user(id, name, email=None, **more):
    first, last = name.split()
    return {"id": id, "name": name, "sortable_name": f"{last}, {first}", "email": email, **more}


class Canvas(HTTPServer):
    """One request at a time. `script[user id]` lists what to do with their next comments before behaving well."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = self.link_base = f"http://127.0.0.1:{self.server_port}"
        self.users = [
            user(11, "Ada Quill", "Ada@example.edu"),
            user(12, "Bram Muñoz", login_id="bram@example.edu"),
            user(13, "Cleo Vance", "cleo@example.edu"),
            user(14, "Dev Anand", login_id="danand"),
            user(15, "Esme Holt", "esme@example.edu"),
        ]
        self.group_sets = [{"id": 1, "name": "Project"}]
        self.groups = {21: ("Team 1", [11, 12, 13, 14])}
        self.assignment = {"id": 9, "group_category_id": 1, "post_manually": False, "published": True}
        self.attempts, self.observers = {}, []
        self.comments = {person["id"]: [] for person in self.users}
        self.script, self.forms = {}, []

    def settings(self, **more):
        return {"canvas": {"url": self.url, "course": 7, "assignment": 9, "retry_seconds": 0} | more}

    def wait_until_idle(self):
        request = Request(f"{self.url}/api/v1/courses/7/assignments/9", headers={"Authorization": f"Bearer {TOKEN}"})
        urlopen(request).close()

    def handle_error(self, *_):
        """A client that was killed leaves a broken pipe."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _reply(self, status, body, headers=()):
        content = json.dumps(body).encode()
        self.send_response(status)
        for header in (*headers, ("Content-Length", len(content)), ("X-Rate-Limit-Remaining", "700.0")):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def _authorised(self):
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            self._reply(401, {"errors": []}, [("WWW-Authenticate", 'Bearer realm="canvas-lms"')])
        return self.headers["Authorization"] == f"Bearer {TOKEN}"

    def _list(self, path, query, items):
        start, links = int(query.get("page", "bookmark:0").removeprefix("bookmark:")), []
        if start + PAGE < len(items):
            following = urlencode(query | {"page": f"bookmark:{start + PAGE}"})
            links = [("link", f'<{self.server.link_base}{path}?{following}>; rel="next"')]
        self._reply(200, items[start : start + PAGE], links)

    def do_GET(self):
        canvas, url = self.server, urlsplit(self.path)
        path, query = url.path.removeprefix("/api/v1/"), dict(parse_qsl(url.query))
        staff = [] if query.get("enrollment_type[]") == "student" else [user(1, "Dr Reyes")]
        observers = [user(90 + n, "Pat Parent") for n in canvas.observers]
        if query.get("include[]") == "enrollments":
            for observer, student in zip(observers, canvas.observers, strict=True):
                observer["enrollments"] = [{"type": "ObserverEnrollment", "associated_user_id": student}]
        lists = {
            "courses/7/users": observers if query.get("enrollment_type[]") == "observer" else canvas.users + staff,
            "courses/7/group_categories": canvas.group_sets,
            "group_categories/1/groups": [{"id": id, "name": name} for id, (name, _) in canvas.groups.items()],
            **{f"groups/{id}/users": [{"id": n} for n in members] for id, (_, members) in canvas.groups.items()},
        }
        if not self._authorised():
            return
        if path in lists:
            self._list(url.path, query, lists[path])
        elif path == "courses/7/assignments/9":
            self._reply(200, canvas.assignment)
        elif match := re.fullmatch(r"courses/7/assignments/9/submissions/(\d+)", path):
            comments = {"submission_comments": [{"comment": text} for text in canvas.comments[int(match[1])]]}
            submission = {"attempt": canvas.attempts.get(int(match[1]))}
            self._reply(200, submission | comments if query.get("include[]") == "submission_comments" else submission)
        else:
            self._reply(404, {"errors": []})

    def do_PUT(self):
        canvas, length = self.server, int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) < length or not self._authorised():
            return
        id = int(self.path.removeprefix("/api/v1/courses/7/assignments/9/submissions/"))
        canvas.forms.append(form := dict(parse_qsl(body.decode())))
        step = canvas.script[id].pop(0) if canvas.script.get(id) else None
        if step in (None, SAVE_AND_HANG, SAVE_AND_502):
            group = next((members for _, members in canvas.groups.values() if id in members), [id])
            for member in group if form.get("comment[group_comment]") == "true" else [id]:
                canvas.comments[member].append(form["comment[text_comment]"])
        if step in (HANG, SAVE_AND_HANG):
            with suppress(OSError):
                self.rfile.read()  # until the client gives up
        else:
            self._reply(*{None: (200, {}), SAVE_AND_502: (502, "")}.get(step, step))


@contextmanager
def serving(server):
    with server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def canvas_server():
    return serving(Canvas())
