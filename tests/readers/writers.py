"""Write a meeting in each format, as its program would."""

import csv
import datetime
import html
import io
import json
import random
import zipfile
from dataclasses import dataclass

import openpyxl

NOON = datetime.datetime(2026, 10, 6, 12, tzinfo=datetime.UTC)
WORDS = (  # noqa: SIM905
    "the pump stalls when we load it but that could come from this cable so let me test both ends next week "
    "maybe your data show more than mine does because each trial took less time with four cells"
).split()


def meeting(names, lines=12, seed=0):
    """Rows of speaker, start, end and text, in whole seconds."""
    rng = random.Random(seed)
    texts = (" ".join(rng.choices(WORDS, k=rng.randint(5, 14))).capitalize() + "." for _ in range(lines))
    return [(names[at % len(names)], at * 5, at * 5 + 4, text) for at, text in enumerate(texts)]


def hms(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def short(seconds):
    return hms(seconds).removeprefix("0") if seconds >= 3600 else f"{seconds // 60}:{seconds % 60:02}"


def wall(seconds):
    return hms((seconds + 23 * 3600 + 59 * 60) % 86400)


def unpadded(seconds):
    return f"{seconds // 3600}:{seconds // 60 % 60}:{seconds % 60}.0"


def stamp(seconds):
    return (NOON + datetime.timedelta(seconds=seconds)).isoformat()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def docx(paragraphs):
    runs = ("<w:br/>".join(f"<w:t>{html.escape(line)}</w:t>" for line in text.split("\n")) for text in paragraphs)
    body = "".join(f"<w:p><w:r>{run}</w:r></w:p>" for run in runs)
    return zipped({"word/document.xml": f'<w:document xmlns:w="w"><w:body>{body}</w:body></w:document>'})


def xlsx(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def table(rows, header=("speaker", "start", "end", "text"), separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([header, *rows])
    return text.getvalue()


def zoom_vtt(rows):
    cues = (
        f"{n}\n{hms(a)}.000 --> {hms(b)}.000\n{who and who + ': '}{html.escape(text)}\n\n"
        for n, (who, a, b, text) in enumerate(rows, 1)
    )
    return "WEBVTT\n\n" + "".join(cues)


def teams_vtt(rows):
    cues = (f"{hms(a)}.000 --> {hms(b)}.000\n<v {who}>{html.escape(text)}</v>\n\n" for who, a, b, text in rows)
    return "WEBVTT\n\n" + "".join(cues)


def srt(rows):
    return zoom_vtt(rows).removeprefix("WEBVTT\n\n").replace(".000 -->", ",000 -->").replace(".000\n", ",000\n")


def teams_word(rows):
    turns = [f"\n{who}   {short(a)}\n{text}" for who, a, _, text in rows]
    return docx(["Check-in", "October 6, 2026, 3:02PM", "\nAnn Lee started transcription", *turns])


def teams_old_word(rows):
    return docx([f"{unpadded(a)} --> {unpadded(b)}\n{who}\n{text}" for who, a, b, text in rows])


def otter(rows):
    return "".join(f"{who}  {short(a)}  \n{text}\n\n" for who, a, _, text in rows) + "Transcribed by https://otter.ai"


def meet(rows):
    body = "".join(f"{hms(a)}\n\xa0\n{who}: {text}\n" for who, a, _, text in rows)
    return f"Oct 6, 2026\nStudio: weekly - Transcript\n{body}Transcription ended after 00:59:00\n"


def meet_markdown(rows):
    escaped = str.maketrans({sign: "\\" + sign for sign in "\\*_<>[]-#"})
    body = "".join(
        f"### {hms(a)} {{#{hms(a)}}}\n\n**{who}:** {text.translate(escaped)}  \n" for who, a, _, text in rows
    )
    notes = "# Notes\n\n### Summary\n\nAnn Lee: spoke of pumps.\n\n# 📖 Transcript\n\nOct 6, 2026\n\n"
    return f"{notes}## Studio \\- Transcript\n\n{body}### Transcription ended after 00:59:00\n\n*Made by a computer.*"


def plain(rows):
    return "".join(f"{who}: {text}\n" for who, _, _, text in rows)


def zoom_captions(rows):
    return "".join(f"[{who}] {wall(a)}\n{text}\n\n" for who, a, _, text in rows)


def zoom_cloud_chat(rows):
    return "".join(f"{hms(a)}\t{who}:\t{text}\n" for who, a, _, text in rows)


def zoom_old_chat(rows):
    return "".join(f"{wall(a)}\t From  {who}  to  Everyone : {text}\n" for who, a, _, text in rows)


def zoom_new_chat(rows):
    return "".join(f"{wall(a)} From {who} To Everyone:\n\t{text}\n" for who, a, _, text in rows)


def whisperx(rows):
    return json.dumps({"segments": [{"start": a, "end": b, "text": f" {t}", "speaker": who} for who, a, b, t in rows]})


def whisper_cpp(rows):
    segments = [{"offsets": {"from": a * 1000, "to": b * 1000}, "text": t, "speaker": who} for who, a, b, t in rows]
    return json.dumps({"transcription": segments})


def slack(rows):
    posts = [
        {
            "user": f"U{who.encode().hex()}",
            "user_profile": {"real_name": who},
            "ts": f"{NOON.timestamp() + a:.6f}",
            "text": html.escape(text, quote=False),
        }
        for who, a, _, text in rows
    ]
    return json.dumps(
        [*posts, {"user": "U0", "ts": f"{NOON.timestamp()}", "subtype": "channel_join", "text": "joined"}]
    )


def discord_json(rows, kind="GuildTextChat"):
    posts = [{"type": "Default", "timestamp": stamp(a), "content": t, "author": {"name": who}} for who, a, _, t in rows]
    return json.dumps({"guild": {"name": "Studio"}, "channel": {"type": kind, "name": "red"}, "messages": posts})


def discord_csv(rows):
    posts = [("1", who, stamp(a).replace("+", ".0000000+"), text, "", "") for who, a, _, text in rows]
    return table(posts, ("AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"))


@dataclass(frozen=True)
class Format:
    write: object
    suffix: str
    starts: bool = True
    ends: bool = False


FORMATS = {
    "zoom_vtt": Format(zoom_vtt, ".vtt", ends=True),
    "teams_vtt": Format(teams_vtt, ".vtt", ends=True),
    "srt": Format(srt, ".srt", ends=True),
    "teams_word": Format(teams_word, ".docx"),
    "teams_old_word": Format(teams_old_word, ".docx", ends=True),
    "otter": Format(otter, ".txt"),
    "meet": Format(meet, ".txt"),
    "meet_word": Format(lambda rows: docx(meet(rows).split("\n")), ".docx"),
    "meet_markdown": Format(meet_markdown, ".md"),
    "plain": Format(plain, ".txt", starts=False),
    "zoom_captions": Format(zoom_captions, ".txt"),
    "zoom_cloud_chat": Format(zoom_cloud_chat, ".txt"),
    "zoom_old_chat": Format(zoom_old_chat, ".txt"),
    "zoom_new_chat": Format(zoom_new_chat, ".txt"),
    "whisperx": Format(whisperx, ".json", ends=True),
    "whisper_cpp": Format(whisper_cpp, ".json", ends=True),
    "slack": Format(slack, ".json"),
    "discord_json": Format(discord_json, ".json"),
    "discord_csv": Format(discord_csv, ".csv"),
    "csv": Format(table, ".csv", ends=True),
    "tsv": Format(lambda rows: table(rows, separator="\t"), ".tsv", ends=True),
    "xlsx": Format(lambda rows: xlsx(Talk=[("speaker", "start", "end", "text"), *rows]), ".xlsx", ends=True),
}


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path
