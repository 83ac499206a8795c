"""The few calls of Canvas's REST API that TeamLens makes.

canvasapi sets no timeout and does not say whether a failed request had left, and sending once depends on both.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx

from teamlens.course.delivery_settings import CanvasSettings
from teamlens.course.network import is_local
from teamlens.delivery.credentials import how_to_set, secret
from teamlens.delivery.pace import retrying
from teamlens.delivery.route import Deferred, Refused, Unavailable, Uncertain

_TRIES = 5


class CanvasAPI:
    """Raises the errors of `route`: `Uncertain` only for a change that may have been made."""

    def __init__(self, settings: CanvasSettings) -> None:
        if not settings.url or settings.course is None:
            raise Unavailable(
                "Canvas needs url and course under [canvas] in teamlens.toml. For the page "
                "https://canvas.example.edu/courses/123, they are https://canvas.example.edu and 123."
            )
        try:
            url = httpx.URL(settings.url)
        except httpx.InvalidURL as error:
            raise Unavailable(f"url under [canvas] is not a web address ({error}). Correct it.") from error
        local, variable = is_local(url.host), settings.variable("token")
        if not url.host or not (url.scheme == "https" or (url.scheme == "http" and local)):
            raise Unavailable(f"url under [canvas], {settings.url}, must begin with https://. Correct it.")
        self.host, self.course = url.host, f"courses/{settings.course}"
        self._token_advice = how_to_set(variable, url.host, "token")
        if not (token := secret(variable, url.host, "token")):
            raise Unavailable(f"Canvas needs an access token, from Account > Settings there. {self._token_advice}.")
        self._client = httpx.Client(
            base_url=url.join("/api/v1/"),
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=settings.timeout,
            trust_env=not local,
        )
        self._retrying = retrying(_TRIES, settings.retry_seconds, growth=2)

    def close(self) -> None:
        self._client.close()

    def get(self, path: str, params: dict[str, Any] | None = None) -> dict[str, Any]:
        return self._json(self._retrying(self._request, "GET", path, params=params), dict)

    def pages(self, path: str, params: dict[str, Any] | None = None) -> Iterator[dict[str, Any]]:
        response = self._retrying(self._request, "GET", path, params={**(params or {}), "per_page": 100})
        while True:
            yield from self._json(response, list)
            if not (following := response.links.get("next")):
                return
            url, base = response.url.join(following["url"]), self._client.base_url
            if (url.scheme, url.netloc) != (base.scheme, base.netloc):
                raise Unavailable(
                    f"Canvas continues its list at {url.scheme}://{url.host}, and your token goes only to "
                    f"{self.host}. If that is your Canvas too, make it the url under [canvas]."
                )
            response = self._retrying(self._request, "GET", url)

    def students(self) -> list[dict[str, Any]]:
        return list(self.pages(f"{self.course}/users", {"enrollment_type[]": "student", "include[]": "email"}))

    def observed(self) -> set[str]:
        """Return the ids of the students who have an observer, such as a parent or an adviser."""
        observers = self.pages(f"{self.course}/users", {"enrollment_type[]": "observer", "include[]": "enrollments"})
        enrolments = (enrolment for observer in observers for enrolment in observer.get("enrollments") or [])
        return {str(student) for enrolment in enrolments if (student := enrolment.get("associated_user_id"))}

    def put(self, path: str, form: dict[str, str]) -> None:
        self._retrying(self._request, "PUT", path, data=form)

    def _json(self, response: httpx.Response, shape: type) -> Any:
        with suppress(ValueError):
            if isinstance(body := response.json(), shape):
                return body
        raise Unavailable(f"{self.host} does not answer as Canvas does. Check url under [canvas].")

    def _request(self, method: str, url: str | httpx.URL, **content: Any) -> httpx.Response:
        unanswered = Deferred if method == "GET" else Uncertain
        try:
            response = self._client.request(method, url, **content)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unavailable(f"Cannot reach {self.host} ({error}). Check the network and [canvas] url.") from error
        except httpx.RequestError as error:
            raise unanswered(f"Canvas at {self.host} did not answer ({type(error).__name__}).") from error
        status = response.status_code
        if response.is_success:
            return response
        if status == 429 or (status == 403 and "Rate Limit Exceeded" in response.text):
            raise Deferred(f"Canvas at {self.host} is getting too many requests. Try again in a few minutes.")
        if status >= 500:
            raise unanswered(f"Canvas at {self.host} had an internal error (HTTP {status}).")
        if status == 401 and "WWW-Authenticate" in response.headers:
            raise Unavailable(f"Canvas at {self.host} refused the token, which may have expired. {self._token_advice}.")
        if response.is_redirect:
            raise Unavailable(f"{self.host} redirects to {response.headers.get('location')}. Check url under [canvas].")
        why = {401: "you lack the permission", 403: "you lack the permission", 404: "it does not exist"}
        raise Refused(
            f"Canvas refused {response.url.path}: {why.get(status, 'it is not valid')} (HTTP {status}). "
            "Check course and assignment under [canvas], and that the token is a teacher's.",
            cause=str(status),
        )
