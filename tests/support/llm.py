"""A client of a scripted server, with no course around it."""

from teamlens.agent.client import Client
from teamlens.agent.providers import choose_provider
from teamlens.agent.schemas import Reply
from teamlens.course.settings import Settings
from teamlens.eval.scripted_llm import completion
from teamlens.store import Store
from teamlens.store.roster_watch import RosterWatch

SAID = {"said": "hello"}
LINE = "we could mount the motor under the rear axle\n"


class Note(Reply):
    said: str


class Count(Reply):
    lines: int


def client_of(server, folder, llm="openai:m", **agent):
    settings = Settings(llm=llm, base_url=server.url, agent=agent)
    store = Store(folder, create=True)
    return Client(choose_provider(settings), settings.agent, store.calls, "Answer in JSON.", RosterWatch(store))


def ask(client, prompt="hello", shape=Note, **options):
    return client.ask(prompt, shape, team="T", step="test", **options)


def billed(content, prompt_tokens, reply_tokens, finish_reason="stop"):
    answer = completion(content, finish_reason)
    total = prompt_tokens + reply_tokens
    answer.body["usage"] = {"prompt_tokens": prompt_tokens, "completion_tokens": reply_tokens, "total_tokens": total}
    return answer


def reply_limit(request):
    return request.get("max_completion_tokens") or request["max_tokens"]
