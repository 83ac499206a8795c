"""Recognise a file by its content and hand it to its reader."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.utterances import Medium
from teamlens.readers import cells, office
from teamlens.readers.blocks import read_blocks, read_timed_lines
from teamlens.readers.captions import read_captions
from teamlens.readers.dates import first_date
from teamlens.readers.discord import read_discord_csv, read_discord_json
from teamlens.readers.documents import read_dialogue, read_turns
from teamlens.readers.event_headers import is_log
from teamlens.readers.headers import listed
from teamlens.readers.json_rows import json_grid
from teamlens.readers.misreading import refuse_misread
from teamlens.readers.noscribe import page_text, read_noscribe
from teamlens.readers.rosters import Roster, other_kind, read_roster
from teamlens.readers.slack import INDEX_FILES, Workspace, read_slack
from teamlens.readers.source import RECORDINGS, Source, Unrelated, as_text, open_zip, parse_json, split_lines
from teamlens.readers.tables import no_text_column, read_table
from teamlens.readers.talkbank import read_talkbank
from teamlens.readers.teams_pane import read_teams_pane
from teamlens.readers.transcript import Transcript
from teamlens.readers.whatsapp import read_whatsapp
from teamlens.readers.whisper import read_whisper
from teamlens.readers.zoom import read_chat, read_saved_captions, refuse_private

Content = Transcript | Roster

_TABLES = frozenset({".csv", ".tsv", ".xls"})
_ALWAYS_OURS = frozenset({".vtt", ".srt", ".sbv", ".cha", ".xlsx", ".ods"}) | _TABLES
_OFTEN_OURS = _ALWAYS_OURS | {".txt", ".docx", ".json"}
_NEVER_OURS = listed(
    """.pdf .doc .rtf .odt .pages .ppt .pptx .key .png .jpg .jpeg .gif .heic .svg .css .js .py .r .ipynb .yml
    .yaml .toml .ini .conf .eml .ics .m3u .db .sqlite .exe .dmg .onnx .npz"""
)
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[{\]])')


@contextmanager
def naming(where: object) -> Iterator[None]:
    """Put the name of the file or sheet before a refusal."""
    try:
        yield
    except TeamLensError as error:
        error.args = (f"{where}: {error}" if where else str(error),)
        raise


@dataclass
class Reader:
    settings: ReadingSettings
    keep_extra: bool = False
    chosen: bool = False
    """The user named what is read, and it was not merely found in a course's folder."""
    workspace: Workspace = field(default_factory=Workspace)

    def read(self, source: Source, as_roster: bool = False) -> list[Content]:
        """Read what a file holds: one thing, or one for each sheet. Raises Unrelated if it is no meeting or roster."""
        if source.suffix in RECORDINGS:
            raise Unrelated("It is a recording. `teamlens transcribe` makes a transcript of it.")
        if source.suffix in _NEVER_OURS:
            raise Unrelated(f"{source.suffix} files are not read. If it is a transcript, save it as .txt or .docx.")
        opened = self._open(source)
        if isinstance(opened, list):
            return self._sheets(opened, source, as_roster)
        if source.suffix in (".html", ".htm"):
            if page := "noScribe" in opened and read_noscribe(split_lines(page_text(opened))):
                return [page]
            raise Unrelated(
                "Web pages are not read, except noScribe's. If it is a transcript, save it as .txt or .docx."
            )
        if _JSON.match(opened) or (source.suffix == ".json" and opened.lstrip().startswith(("{", "//"))):
            return [self._json(opened, source)]
        named, tabular = self.settings.columns.values(), as_roster or source.suffix in _TABLES
        if not cells.has_header(opened, named, tabular):
            if transcript := self._text(split_lines(opened), source, tabular):
                return [transcript]
            if not tabular:
                raise (TeamLensError if source.suffix in _ALWAYS_OURS else Unrelated)(
                    'It is not laid out as a transcript, chat or roster. If it is one, start each turn with "Name: ".'
                )
        return [self.table(cells.from_text(opened, named), source, as_roster)]

    def grids(self, source: Source) -> list[cells.Grid]:
        """Read the file as one table or more, whatever their columns."""
        opened = self._open(source)
        return opened if isinstance(opened, list) else [cells.from_text(opened, self.settings.columns.values())]

    def table(self, grid: cells.Grid, source: Source, as_roster: bool = False) -> Content:
        if not as_roster and is_log(grid):
            raise Unrelated(
                "It is an activity log, not a transcript. Logs in the folder `logs` are shown beside tasks."
            )
        content = (
            (read_roster(grid, self.settings, surely=True) if as_roster else None)
            or read_discord_csv(grid, source, self.settings)
            or read_table(grid, self.settings, self.keep_extra)
            or read_roster(grid, self.settings)
        )
        if content is None:
            raise no_text_column(grid, self.settings, other_kind(grid))
        if isinstance(content, Transcript) and {"sentiwordnet", "sentiment_score"} <= set(grid.header):
            content.format, content.no_meeting = "TeamLens scores", "It is a table of scores that TeamLens wrote."
        elif isinstance(content, Transcript) and {"line", "passage", "team", "meeting", "start"} <= set(grid.keys):
            content.format, content.coding_sheet = "Coding sheet", True
            content.no_meeting = 'It is a coding sheet. If it is a transcript after all, rename its column "passage".'
        return content

    def _open(self, source: Source) -> str | list[cells.Grid]:
        data = source.read()
        if data.startswith(b"PK\x03\x04"):
            archive = open_zip(io.BytesIO(data))
            if office.WORD_PART in archive.NameToInfo:
                return office.word_text(archive)
            if office.EXCEL_PART in archive.NameToInfo:
                return self._grids(office.excel_sheets(data))
            if source.suffix == ".ods" or office.OPEN_DOCUMENT_SHEET in data[:100]:
                return self._grids(office.other_sheets(data))
        if data.startswith(_OLD_OFFICE) and "Workbook".encode("utf-16-le") in data:
            return self._grids(office.other_sheets(data))
        text = None if data.startswith((b"PK\x03\x04", _OLD_OFFICE)) else as_text(data)
        refusal = TeamLensError if source.suffix in _OFTEN_OURS else Unrelated
        if text is None:
            raise refusal(
                "It is not text, nor a Word or Excel file that can be opened. "
                "If it is a transcript or roster, save it as UTF-8 text, .docx or .xlsx, with no password."
            )
        if not text or text.isspace():
            raise refusal("It is empty. Export it again, or remove it.")
        return text

    def _grids(self, sheets: dict[str, list[list[str]]]) -> list[cells.Grid]:
        if not sheets:
            raise Unrelated("It has no visible sheet.")
        return [cells.from_rows(rows, self.settings.columns.values(), name) for name, rows in sheets.items()]

    def _sheets(self, grids: list[cells.Grid], source: Source, as_roster: bool) -> list[Content]:
        found: list[tuple[str, Content]] = []
        refusals: list[TeamLensError] = []
        for grid in sorted(grids, key=lambda grid: grid.known < 2):
            if found and grid.known < 2:
                break
            try:
                with naming(f'Sheet "{grid.sheet}"' if len(grids) > 1 else ""):
                    found.append((grid.sheet, self.table(grid, source, as_roster)))
            except Unrelated as error:
                refusals.append(error)
        if not found:
            raise refusals[0]
        transcripts = [(sheet, content) for sheet, content in found if isinstance(content, Transcript)]
        for sheet, transcript in transcripts if len(transcripts) > 1 else []:
            transcript.columns["sheet"] = [sheet] * len(transcript.lines)
        return [content for _, content in found]

    def _json(self, text: str, source: Source) -> Content:
        if source.path.name in INDEX_FILES:
            raise Unrelated("It is an index of a Slack export.")
        document = parse_json(text)
        transcript = (
            read_slack(document, source, self.workspace, self.chosen)
            or read_discord_json(document, source, self.settings)
            or read_whisper(document)
        )
        if transcript:
            return transcript
        if (grid := json_grid(document, self.settings)) is None:
            raise Unrelated("It is JSON, but holds no list of rows that have a text, and a speaker or a time.")
        return self.table(grid, source)

    def _text(self, lines: list[str], source: Source, tabular: bool) -> Transcript | None:
        """Try the layouts that have marks of their own, then those that are known only by their shape."""
        transcript = (
            read_captions(lines)
            or read_whatsapp(lines, source.stem, self.settings)
            or read_chat(lines, self.settings)
            or read_saved_captions(lines)
            or read_talkbank(lines)
        )
        if not transcript and not tabular:
            shapes = (read_noscribe, read_teams_pane, read_blocks, read_turns, read_dialogue, read_timed_lines)
            if transcript := next(filter(None, (read(lines) for read in shapes)), None):
                refuse_private(lines)
                refuse_misread(transcript)
        if transcript and transcript.lines and transcript.medium == Medium.SPEECH:
            transcript.date = first_date(_title(lines, transcript), self.settings.date_order, transcript.notes)
        return transcript


def _title(lines: list[str], transcript: Transcript) -> list[str]:
    """Return what stands above the first utterance. It may date the meeting; a date in the talk does not."""
    speaker, _, _, text = transcript.lines[0]
    opening = text.split()[:3]
    for at, line in enumerate(lines[:200]):
        words = line.split()
        heads_turn = "-->" in words or (speaker and f"{speaker}:" in line)
        if heads_turn or (words and words[:3] == opening[: len(words)]) or (opening[1:] and " ".join(opening) in line):
            return lines[:at]
    return []
