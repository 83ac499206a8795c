"""Ask about a transcript, showing as much of it as the model has room for."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from teamlens.agent.client import REPLY_TOKENS, Client, estimate_tokens
from teamlens.agent.failures import TooLong
from teamlens.agent.schemas import Reply
from teamlens.agent.transcript import NumberedTalk

R = TypeVar("R", bound=Reply)


def room_beside(client: Client, instructions: str, reply_tokens: int) -> int:
    """Count the tokens that are left for the talk. Raise `TooLong` if they are too few to be of use."""
    room = client.room + REPLY_TOKENS - reply_tokens - estimate_tokens(instructions)
    if room < 200:
        raise TooLong("the instructions leave no room for the transcript")
    return room


async def ask_about(
    client: Client,
    transcript: NumberedTalk,
    wanted: Sequence[int],
    prompt: Callable[..., str],
    shape: type[R],
    *,
    reply_tokens: int,
    most: int | None = None,
    **options: Any,
) -> tuple[str, R]:
    """Return the prompt that fitted, and its answer.

    `prompt` takes `transcript` and `whole`. It gets all the talk if that fits, in at most `most` tokens, and otherwise
    the lines that come first in `wanted`. If the server turns out to take less, so does the prompt.
    """
    while True:
        before = client.room
        room = min(room_beside(client, prompt(transcript="", whole=False), reply_tokens), most or before)
        text = prompt(transcript=transcript.fitted(wanted, room), whole=transcript.tokens <= room)
        try:
            return text, await client.ask(text, shape, reply_tokens=reply_tokens, **options)
        except TooLong:
            if client.room >= before:
                raise
