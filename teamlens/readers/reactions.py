"""A Zoom message's own words, without the reactions and quotations that Zoom writes into the chat.

Zoom words these in the language of each sender's app, so they are known by their shape: a few words round a quotation
of an earlier message, with an emoji for a reaction, and with the answer below for a reply.
"""

import re
from collections.abc import Iterable
from itertools import islice

from teamlens.readers.labels import looks_like_name

_SYMBOL = "\u00a9\u00ae\u203c\u2049\u2122\u2139\u2194-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_EMOJI = (
    rf"(?:[{_SYMBOL}][{_SYMBOL}\u200d\ufe0f\U000e0020-\U000e007f]{{0,20}}+|[0-9#*]\ufe0f?\u20e3|:[a-z_+\d-]{{2,30}}:)"
)
_QUOTES = '"“”„«»「」『』'
_BEFORE = re.compile(rf"([^{_QUOTES}\n]{{0,50}})[{_QUOTES}]")
_CLOSING = re.compile(rf"[{_QUOTES}]([^{_QUOTES}\n]{{0,50}})$", re.MULTILINE)
_ANY_EMOJI = re.compile(_EMOJI)
_QUOTED_EMOJI = re.compile(rf"[{_QUOTES}] ?({_EMOJI}) ?[{_QUOTES}](?=[^{_QUOTES}]*$)")
_BARE_REACTION = re.compile(rf"(?:add|remove) {_EMOJI}")
_REACTS = re.compile(r"\b(?:ge|za)?r[eé]a[cçgkz]|реа[гк]|回[应應]|リアクション|반응|tepki", re.IGNORECASE)
_REPLIES = re.compile(
    r"replying|répon|respond|antwo|rispo|odpow|svar|yanıt|ответ|回[复覆]|返信|답장|회신", re.IGNORECASE
)
"""These stems count only where the quoted message is short and is not in the file, as when the saver joined late."""

_CUT_AT = range(17, 22)
"""The lengths at which Zoom's apps cut a quotation short."""
_OPENING = 12
_DISTINCTIVE = 20
"""Nobody types this much of another's message again, whole and in quotation marks, by chance."""
_LONG = 60
_FRAME_WORDS = 8


class Chat:
    """Takes a chat's messages in order, the private ones too, since those are quoted like any other."""

    def __init__(self, senders: Iterable[str]) -> None:
        self._senders = set(senders)
        self._messages: set[str] = set()
        self._openings: set[str] = set()

    def own_words(self, body: list[str]) -> str:
        """Return nothing for a reaction, and for a reply only the answer."""
        lines = "\n".join(body).replace("\u2028", "\n").strip().split("\n")
        while lines and (not lines[-1].strip() or self._is_tally(lines[-1].strip())):
            lines.pop()
        text = "\n".join(lines).strip()
        own = "" if self._is_reaction(text) else self._without_quotation(text)
        for said in filter(None, map(_squeezed, {text, own})):
            self._messages.add(said)
            self._openings.add(said[:_OPENING])
        return own

    def _is_tally(self, line: str) -> bool:
        """Say whether it lists who reacted, as in "Ann Lee, Bo Chan:🎉"."""
        if line.isascii():
            return False
        *groups, rest = _ANY_EMOJI.split(line.replace("：", ":"))
        groups = [group for group in groups if group.strip()]
        if rest or not groups or not all(group.rstrip().endswith(":") for group in groups):
            return False
        names = [name.strip() for group in groups for name in re.split("[,、，]", group.rstrip(": ")) if name.strip()]
        if any(name in self._senders for name in names):
            return True
        typed = groups[0].endswith(" ") and not all(" " in name and name.istitle() for name in names)
        return bool(names) and looks_like_name(names[0]) and not typed

    def _is_reaction(self, text: str) -> bool:
        if _BARE_REACTION.fullmatch(text) or self._frames_quotation(text):
            return True
        # Phones put the emoji in quotation marks, and mostly the message in none.
        if not (quoted := _QUOTED_EMOJI.search(text, max(0, len(text) - 30))):
            return False
        before, after = text[: quoted.start()], text[quoted.end() :]
        return self._quotes_unmarked(before, after) or self._frames_quotation(before + quoted[1] + after)

    def _frames_quotation(self, text: str) -> bool:
        before = _BEFORE.match(text)
        after = before and _CLOSING.search(text, max(before.end(), len(text) - 51, text.rfind("\n")))
        if not before or not after:
            return False
        frame, quotation = f"{before[1]} {after[1]}", text[before.end() : after.start()]
        if len(frame.split()) > _FRAME_WORDS or not _has_letters(frame):
            return False
        if not _ANY_EMOJI.search(frame):  # which becomes "??" when the file is saved again in Windows-1252
            return bool(_REACTS.search(frame)) and len(after[1].split()) == 2 and not _has_letters(after[1].split()[1])
        # Zoom joins the two with a word. In `I love "Bridge Trolls" 😂` there is none.
        link = _ANY_EMOJI.split(after[1])[0] if _ANY_EMOJI.search(after[1]) else _ANY_EMOJI.split(before[1])[-1]
        joined = _has_letters(link) and len(link.split()) <= 3
        return (
            bool(_REACTS.search(frame))
            or self._is_cut(quotation)
            or (self._was_said(quotation) and (joined or len(quotation) >= _DISTINCTIVE))
            or (joined and len(quotation) > _LONG and before[0].endswith('"'))
        )

    def _quotes_unmarked(self, before: str, after: str) -> bool:
        words = before.split()
        if len(words) < 3 or len(after.split()) > 2:
            return False
        if _REACTS.search(" ".join([*words[:2], after])):
            return True
        spans = (" ".join(words[first:-last]) for first in (1, 2, 3, 4) for last in (1, 2))
        return any(self._is_cut(span) or (len(span) >= _OPENING and self._was_said(span)) for span in spans)

    def _without_quotation(self, text: str) -> str:
        before = _BEFORE.match(text)
        if not before or len(before[1].split()) > 5:
            return text
        # The quotation may hold quotation marks and line breaks of its own, so each line's end is tried.
        ends = [
            (text[before.end() : after.start()], after)
            for after in islice(_CLOSING.finditer(text, before.end()), 50)
            if len(after[1].split()) <= 3 and _has_letters(before[1] + after[1])
        ]
        for quotation, after in ends:
            answered = after.end() < len(text) or _REPLIES.search(before[1] + after[1])
            if answered and (self._was_said(quotation) or self._is_cut(quotation)) and not _is_answer(before, after):
                return text[after.end() :]
        worded = bool(_REPLIES.search(before[1]))
        for quotation, after in ends:
            set_off = re.match(r"\n[ \t]*\n", text[after.end() : after.end() + 20])
            zooms = len(quotation) > _LONG and before[0].endswith('"') and after[0].rstrip(": ") == '"'
            if set_off and (worded or _REPLIES.search(after[1]) or zooms):
                return text[after.end() :]
        if not worded:
            return text
        closing = re.search(rf"(?:\.\.\.|…)[{_QUOTES}]:?", text[: before.end() + _LONG])
        closing = closing or re.compile(rf"[{_QUOTES}]:?[ \t]*$", re.MULTILINE).search(text, before.end())
        if not closing and before[1] == "Replying to ":
            closing = re.compile(rf"[{_QUOTES}]:?").search(text, before.end())
        return text[closing.end() :] if closing else text

    def _was_said(self, quotation: str) -> bool:
        return bool(quotation.strip()) and _squeezed(quotation) in self._messages

    def _is_cut(self, quotation: str) -> bool:
        """Say whether it is the beginning of a message, cut short by Zoom."""
        quotation = quotation.strip()
        if not quotation.endswith(("...", "…")):
            return False
        beginning = quotation.removesuffix("...").removesuffix("…")
        return len(beginning) in _CUT_AT or _squeezed(beginning)[:_OPENING] in self._openings


def _is_answer(before: re.Match[str], after: re.Match[str]) -> bool:
    """Say whether the words after a quotation are the answer itself, as in a chat that has lost its line breaks."""
    return bool(_REPLIES.search(before[1])) and _has_letters(after[1]) and after.end() == len(after.string)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _has_letters(text: str) -> bool:
    return any(character.isalpha() for character in _ANY_EMOJI.sub("", text))
