"""Tries each extra, model and service. It contacts only what the settings name, and sends no student data."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Literal, NamedTuple

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import Settings
from teamlens.media.models import missing_libraries, models_present
from teamlens.store import Store

if TYPE_CHECKING:
    from teamlens.agent.client import Client

_EXTRAS = {"cluster": ("distributed",), "train": ("sentence_transformers", "onnx")}


class Check(NamedTuple):
    what: str
    state: Literal["ok", "absent", "fault"]
    """`absent` is what is optional and not set up."""
    detail: str


def examine(folder: Path, settings: Settings) -> Iterator[Check]:
    yield _tried("text models", partial(_text_models, settings))
    lacking = {extra: [name for name in names if not find_spec(name)] for extra, names in _EXTRAS.items()}
    for extra, missing in ({"media": missing_libraries()} | lacking).items():
        advice = f'In the TeamLens folder, run: pip install ".[{extra}]"'
        yield Check(f"extra {extra}", "absent" if missing else "ok", advice if missing else "installed")
    for model, path in models_present(settings).items():
        yield Check(
            model,
            "ok" if path else "absent",
            str(path or "It is downloaded on first use. To get it now, run: teamlens fetch-models"),
        )
    if Store.exists(folder):
        yield _tried("the course's store", partial(_store, folder))
    # The services get a store of their own, so that trying them leaves nothing in the course.
    with TemporaryDirectory() as scratch, Store(Path(scratch), create=True) as store:
        store.folder = folder
        for what, setting, value, attempt in (
            ("LLM", "llm", settings.llm, partial(_llm, store, settings)),
            ("email", "host under [smtp]", settings.smtp.host, partial(_route, store, settings, "email")),
            ("Canvas", "url under [canvas]", settings.canvas.url, partial(_route, store, settings, "canvas")),
            ("cluster", "cluster", settings.cluster, partial(_cluster, settings)),
        ):
            yield (
                _tried(what, attempt) if value else Check(what, "absent", f"To use it, set {setting} in teamlens.toml.")
            )


def _tried(what: str, attempt: Callable[[], str]) -> Check:
    try:
        return Check(what, "ok", attempt())
    except (TeamLensError, ImportError, OSError) as error:
        return Check(what, "fault", str(error))


def _text_models(settings: Settings) -> str:
    import pandas as pd

    from teamlens.pipeline import score

    score(pd.DataFrame({"text": ["Shall we try it?"]}), classifier=settings.classifier)
    return f"{settings.classifier or 'the shipped model'} scores a line"


def _store(folder: Path) -> str:
    with Store(folder) as store:
        if (found := store.database.query("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise TeamLensError(
                f"{store.database.path} is damaged ({' '.join(found.split())}). Restore it from a backup."
            )
        return "sound"


def _llm(store: Store, settings: Settings) -> str:
    from teamlens.agent.failures import BadReply
    from teamlens.agent.providers import choose_provider
    from teamlens.agent.run import run_with_client
    from teamlens.agent.schemas import Reply
    from teamlens.prompts import Prompts

    class Ready(Reply):
        ready: bool

    async def ask(client: "Client") -> None:
        try:
            await client.ask('Answer with {"ready": true}.', Ready, team="", step="doctor")
        except BadReply as error:
            raise TeamLensError(f"The LLM {provider.place} answers, but {error}. Try a more capable model.") from error

    provider = choose_provider(settings)
    run_with_client(ask, provider, settings.agent.model_copy(update={"attempts": 1}), store, Prompts())
    return f"{provider.place} gives structured answers"


def _route(store: Store, settings: Settings, via: str) -> str:
    from teamlens.delivery.dispatch import check

    check(store, settings, via)
    return "reached; nothing was sent"


def _cluster(settings: Settings) -> str:
    from teamlens.cluster import check

    return check(settings.cluster or "")
