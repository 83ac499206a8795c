"""A WhatsApp group's "Export chat", from an iPhone or Android, or copied from the web app, in any locale."""

import re
from dataclasses import dataclass
from itertools import pairwise

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.utterances import Medium
from teamlens.readers.dates import EPOCH, days_since_epoch, find_date, order_of
from teamlens.readers.source import DIRECT, Unrelated
from teamlens.readers.transcript import DAY, NAN, Transcript, clean, from_wall_clock, spoken

_WORDS = r"[^\d\[\]\n]{1,14}"
_DATE = r"(?P<date>\d{1,4}[-./]\u200f? ?\d\d?[-./]\u200f? ?\d{1,4})"
_CLOCK = rf"(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?(?P<after>{_WORDS}?)??"
_STAMP = rf"{_DATE}(?P<before>{_WORDS}){_CLOCK}"
_COPIED = re.compile(rf"(?P<marked>)\[(?P<before>{_WORDS})??{_CLOCK}, {_DATE}\] (?P<rest>.*)", re.DOTALL)
_IPHONE = re.compile(rf"(?P<marked>[\u200e\u200f]*)\[{_STAMP}\] (?P<rest>.*)", re.DOTALL)
_ANDROID = re.compile(rf"(?P<marked>[\u200e\u200f]*){_STAMP} [-–] (?P<rest>.*)", re.DOTALL)
_AFTERNOON = re.compile(
    r"\bp\.? ?m\b|nachm|abends|\bmittags|tarde|noite|\bch\b|\bös|\bip\b|\bem\b|μ\.?μ|下午|晚上|傍晚|中午|午後|오후|م"
)
_MORNING = re.compile(
    r"\ba\.? ?m\b|vorm|morgens|manhã|madrugada|\bsa\b|\böö|\bap\b|\bfm\b|π\.?μ|上午|凌晨|早上|午前|오전|ص"
)

_OWN_WORDS = "\u200e"
"""An iPhone puts this invisible mark before whatever WhatsApp wrote itself."""
_REMARK = re.compile(r"<[^<>=/\d]{4,60}>$")
_FILE = re.compile(r"\u200e?.{1,200}\.\w{2,5} \([^()\d]{4,40}\)")
_POLL_OPTION = re.compile(r"\u200e?[^\s:a-z]{2,20} ?: .{1,300} \(\d+ [^()]{1,20}\)")
_DELETED = re.compile(
    r"(?:null|This message was deleted|You deleted this message|Waiting for this message|Missed (?:voice|video) call"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht|Se eliminó este mensaje|Eliminaste este mensaje"
    r"|Ce message a été supprimé|Vous avez supprimé ce message|Mensagem apagada|Você apagou esta mensagem"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio|Dit bericht is verwijderd)\.?"
)
"""Android marks these in no way, so only their wording tells them from a student's."""


@dataclass
class _Post:
    number: int
    stamp: re.Match[str]
    sender: str
    lines: list[str]


def read_whatsapp(lines: list[str], name: str, settings: ReadingSettings) -> Transcript | None:
    """Read a group's chat. `name` is the file's, which ends in the other person's name if the chat is direct."""
    head = [line for line in lines[:20] if line][:3]
    layout = next((layout for layout in (_IPHONE, _ANDROID, _COPIED) if any(map(layout.match, head))), None)
    if layout is None:
        return None
    messages: list[_Post] = []
    for number, line in enumerate(lines, 1):
        if stamp := layout.match(line):
            found = re.match(r'([^:"“„«]{1,80}?) ?[:：](?: |$)(.*)', stamp["rest"], re.DOTALL)
            sender, text = found.groups() if found and len(found[1].split()) <= 8 else ("", "")
            messages.append(_Post(number, stamp, sender, [text]))
        elif messages:
            messages[-1].lines.append(line)
    said = [(message, text) for message in messages if message.sender and (text := _own_words(message))]
    if not any(message.sender for message in messages):
        return None
    # On an iPhone the opening notice is headed with the chat's name.
    first, senders = messages[0], {clean(message.sender) for message, _ in said}
    title = clean(first.sender) if first.lines[0].startswith(_OWN_WORDS) and not first.stamp["marked"] else ""
    if len(senders) <= 2 and any(sender == title or name.endswith(f" {sender}") for sender in senders):
        raise Unrelated(DIRECT)
    notes: list[str] = []
    starts = _times([message for message, _ in said], settings, notes)
    timed, origin = from_wall_clock(
        spoken((message.sender, start, NAN, text) for (message, text), start in zip(said, starts, strict=True))
    )
    return Transcript("WhatsApp chat", timed, Medium.CHAT, origin, channel=title or name, notes=notes)


def _own_words(message: _Post) -> str:
    """Return the text without what WhatsApp adds: notices, attachments, polls and the mark of an edit."""
    first, *rest = message.lines
    if any(map(_POLL_OPTION.fullmatch, rest)) or _DELETED.fullmatch(first):
        return ""
    if message.stamp.re is _ANDROID:
        kept = [line for line in message.lines if line is not first or not _FILE.fullmatch(line)]
        return " ".join(_REMARK.sub("", line) for line in kept).strip()
    text = "\n".join(message.lines).partition(_OWN_WORDS)[0].strip()
    return "" if message.stamp["marked"] and re.search(r"(?:\.\w{2,5}|•)$", text[-10:]) else text


def _times(messages: list[_Post], settings: ReadingSettings, notes: list[str]) -> list[float]:
    written = [re.sub("[ \u200f]", "", message.stamp["date"]) for message in messages]
    dates = list(dict.fromkeys(written))
    days = days_since_epoch(set(dates), order_of(set(dates)) or settings.date_order or _order(dates, messages), notes)
    times: list[float] = []
    for message, date in zip(messages, written, strict=True):
        if date not in days:
            raise TeamLensError(f"Line {message.number} has the date {date}, which cannot be read. Export it again.")
        times.append(days[date] * DAY + _time_of_day(message.stamp))
    return times


def _order(dates: list[str], messages: list[_Post]) -> str | None:
    """Tell the order of day and month from the messages' own order, or else from how the phone writes dates."""
    forwards = []
    for order in ("day-first", "month-first"):
        days = [find_date(date, order) or EPOCH for date in dates]
        if all(earlier < later for earlier, later in pairwise(days)):
            forwards.append(order)
    if len(forwards) == 1:
        return forwards[0]
    # Phones that put the month first write 3/4/26, 6:02 PM.
    if all(re.fullmatch(r"\d\d[-/]\d\d[-/]\d{4}", date) for date in dates):
        return "day-first"
    short = all(re.fullmatch(r"[1-9]\d?/[1-9]\d?/\d\d", date) for date in dates)
    return "month-first" if short and (messages[0].stamp["after"] or "").strip() in ("AM", "PM") else None


def _time_of_day(stamp: re.Match[str]) -> int:
    hour, words = int(stamp["hour"]), " ".join(f"{stamp['before'] or ''} {stamp['after'] or ''}".lower().split())
    if _AFTERNOON.search(words):
        hour = hour % 12 + 12 if hour > 0 and (hour < 11 or "中午" not in words) else hour
    elif _MORNING.search(words):
        hour %= 12
    return (hour * 60 + int(stamp["minute"])) * 60 + int(stamp["second"] or 0)
