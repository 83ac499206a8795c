"""Read one file, outside any course."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from teamlens.course.collector import collector_paused
from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.settings import settings_near
from teamlens.course.utterances import COLUMNS, Medium
from teamlens.readers import cells, folder
from teamlens.readers.formats import Content, Reader, naming
from teamlens.readers.headers import TRANSCRIPT, key
from teamlens.readers.rosters import Roster
from teamlens.readers.source import Source, Unrelated, on_disk
from teamlens.readers.tables import no_text_column
from teamlens.readers.transcript import Transcript, shifted

if TYPE_CHECKING:
    import pandas as pd


def read_cells(path: Path | str) -> "pd.DataFrame":
    """Read a table as text, under its header. Of several sheets, take the one with the most known columns."""
    import pandas as pd

    with naming(path):
        grids = Reader(ReadingSettings()).grids(on_disk(Path(path)))
        grid = max(grids, key=lambda grid: (grid.known, len(grid.header) > 1))
        return pd.DataFrame({name: grid.column(at) for name, at in grid.named().items()}, dtype=str)


@collector_paused()
def read_file(path: Path | str, settings: ReadingSettings | None = None, keep_extra: bool = False) -> Content:
    """Read the transcript or roster in a file, a zip or a Slack export's folder.

    With no `settings` it is read by those of the course that it lies in. It knows nobody's consent.
    """
    path = Path(path)
    reader = Reader(settings or settings_near(path).reading, keep_extra, chosen=True)
    with naming(path):
        source = on_disk(path)
        if path.is_dir() or source.suffix == ".zip":
            contents = _read_all(reader, folder.walk(path) if path.is_dir() else folder.unzip(source))
        else:
            contents = reader.read(source)
    transcripts = [content for content in contents if isinstance(content, Transcript)]
    if transcripts:
        return joined(transcripts)
    rosters = [content for content in contents if isinstance(content, Roster)]
    students = [student for roster in rosters for student in roster.students]
    return Roster(rosters[0].format, students, [note for roster in rosters for note in roster.notes])


@collector_paused()
def read_transcript(
    source: "Path | str | pd.DataFrame",
    columns: dict[str, str] | None = None,
    *,
    keep_extra: bool = False,
    settings: ReadingSettings | None = None,
) -> "pd.DataFrame":
    """Read a transcript or a chat into a table, with a row for each entry that has text, in the file's order.

    Parameters
    ----------
    source : path or DataFrame
        A file in any format that TeamLens reads, or a table of talk.
    columns : dict, optional
        Our name for a column to the table's, where that is not recognised.
    keep_extra : bool
        Whether to keep a table's other columns, as text.
    settings : ReadingSettings, optional
        By default those of a `teamlens.toml` above the file.

    Returns
    -------
    DataFrame
        With the columns team, meeting, speaker, start, end, text and medium. Times are seconds, or NaN.

    Examples
    --------
    >>> import pandas as pd
    >>> talk = pd.DataFrame({"speaker": ["Ann"], "Was": ["Shall we start?"]})
    >>> list(read_transcript(talk, {"text": "Was"}).text)
    ['Shall we start?']
    """
    import pandas as pd

    columns = columns or {}
    if unknown := columns.keys() - TRANSCRIPT.keys():
        raise TeamLensError(f"There is no column {min(unknown)!r} to map. Choose from: {', '.join(TRANSCRIPT)}.")
    if settings is None:
        settings = ReadingSettings() if isinstance(source, pd.DataFrame) else settings_near(Path(source)).reading
    settings = settings.model_copy(update={"columns": settings.columns | columns})
    if isinstance(source, pd.DataFrame):
        with naming("The table"):
            _require(columns, [str(name) for name in (*source.index.names, *source.columns) if name is not None])
            transcript, stem = read_frame(source, Reader(settings, keep_extra)), "table"
    else:
        if columns:
            with naming(source):
                grids = Reader(settings).grids(on_disk(Path(source)))
                _require(columns, [name for grid in grids for name in grid.header])
        content, stem = read_file(source, settings, keep_extra), on_disk(Path(source)).stem
        if isinstance(content, Roster):
            raise TeamLensError(f"{source}: It is a roster and has no text column. Give a transcript or a chat.")
        transcript = content
    given, size = transcript.columns, len(transcript.lines)
    teams = given.get("team") or given.get("conversation") or [""] * size
    meetings = given.get("meeting") or ("team" in given and given.get("conversation")) or given.get("sheet") or []
    table = frame(teams, [name or stem for name in meetings] or [stem] * size, transcript.lines)
    table["medium"] = pd.Series(media(transcript), dtype=str)
    extra = {name: cells for name, cells in transcript.extra.items() if name not in table}
    return pd.concat([table, pd.DataFrame(extra, dtype=str)], axis="columns") if extra else table


def read_frame(table: "pd.DataFrame", reader: Reader) -> Transcript:
    grid = cells.from_frame(table)
    content = reader.table(grid, Source(PurePosixPath("table"), PurePosixPath("table")))
    if isinstance(content, Roster):
        raise no_text_column(grid, reader.settings, "a roster")
    return content


def frame(teams: list[str], meetings: list[str], lines: Sequence[tuple[Any, ...]]) -> "pd.DataFrame":
    """Build the utterance table, with the same column types whether or not it has rows."""
    import pandas as pd

    values = [teams, meetings, *([line[at] for line in lines] for at in range(4))]
    types = [float if name in ("start", "end") else str for name in COLUMNS]
    return pd.DataFrame({name: pd.Series(v, dtype=t) for name, v, t in zip(COLUMNS, values, types, strict=True)})


def media(transcript: Transcript) -> list[str]:
    stated = transcript.columns.get("medium") or [""] * len(transcript.lines)
    known = {str(medium) for medium in Medium}
    return [medium if medium in known else transcript.medium.value for medium in stated]


def joined(transcripts: list[Transcript]) -> Transcript:
    """Join several days, channels or sheets as one transcript, on one clock where they have one."""
    if len(transcripts) == 1:
        return transcripts[0]
    first = transcripts[0]
    origin = min((part.origin for part in transcripts if part.origin is not None), default=None)
    accounts = {id: name for part in transcripts for id, name in part.accounts.items()}
    whole = Transcript(first.format, [], first.medium, origin, first.date, first.channel)
    several = len({part.channel for part in transcripts}) > 1
    for part in transcripts:
        if several and part.channel:
            part.columns["conversation"] = [part.channel] * len(part.lines)
        part.columns["medium"] = media(part)
        lines = shifted(part.lines, 0 if origin is None or part.origin is None else part.origin - origin)
        whole.lines += [
            one._replace(speaker=accounts[one.speaker]) if one.speaker in accounts else one for one in lines
        ]
        whole.notes += part.notes
    for kind in ("columns", "extra"):
        for name in dict.fromkeys(name for part in transcripts for name in getattr(part, kind)):
            cells = (getattr(part, kind).get(name) or [""] * len(part.lines) for part in transcripts)
            getattr(whole, kind)[name] = [cell for column in cells for cell in column]
    return whole


def _read_all(reader: Reader, sources: Iterable[tuple[Source, TeamLensError | None]]) -> list[Content]:
    contents: list[Content] = []
    for source, error in sources:
        with suppress(Unrelated), naming("" if error else source.path.name):
            if error:
                raise error
            contents += reader.read(source)
    if not contents:
        raise TeamLensError("It holds no transcript, chat or roster.")
    return contents


def _require(columns: dict[str, str], header: list[str]) -> None:
    for theirs in columns.values():
        if key(theirs) not in map(key, header):
            raise TeamLensError(f'It has no column "{theirs}". The columns found are: {", ".join(header)}.')
