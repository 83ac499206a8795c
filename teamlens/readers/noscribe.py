"""noScribe's transcripts, saved as HTML or text, in any language of its interface."""

import re
from html.parser import HTMLParser

from teamlens.readers.labels import candidate, split_labels
from teamlens.readers.times import CLOCK, seconds
from teamlens.readers.transcript import NAN, Transcript
from teamlens.readers.turns import Turn, transcript_of

PAUSE = re.compile(r"\((?:\.{1,10}|[^()\d]{0,20}\d{1,4}[^()\d]{2,30})\)")
"""As "(..)" or "(12 seconds pause)"."""
MARK = re.compile(rf"\[({CLOCK})\]")

_SHORT_PAUSE = re.compile(r"\(\.{1,10}\)")
_OVERLAP = re.compile(r"(?<![:/])//(?=[^/:]{1,80}: )(.*?)(?:(?<!:)//|$)")


class _Paragraphs(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag == "body":
            self.pieces.clear()
        elif tag in ("p", "br"):
            self.pieces.append("\n")

    def handle_data(self, data: str) -> None:
        self.pieces.append(data.replace("\n", " "))


def page_text(page: str) -> str:
    """Return the text of an HTML page, with a line for each paragraph."""
    parser = _Paragraphs()
    parser.feed(page)
    parser.close()
    return "".join(parser.pieces)


def read_noscribe(lines: list[str]) -> Transcript | None:
    head = [at for at, line in enumerate(lines[:20]) if line.strip()][:8]
    credit = next((at for at in head if re.search(r"noScribe\D{0,20}\d", lines[at])), None)
    if credit is None:
        return None
    # The heading ends with the options, in brackets and parted by bars.
    options = [at for at in head if at >= credit and "|" in lines[at] and lines[at].lstrip().startswith("(")]
    body = [line.strip() for line in lines[(options[0] if options else credit + 1) + 1 :] if line.strip()]
    turns: list[Turn] = []
    for speaker, paragraph in split_labels([line for line in body if not PAUSE.fullmatch(line)], wrapped=True):
        # Someone who talks over the speaker stands within the paragraph, as //S01: words//.
        for at, piece in enumerate(_OVERLAP.split(paragraph)):
            turns.append(_turn(*candidate(piece)) if at % 2 else _turn(speaker, piece))
    return transcript_of("noScribe", turns)


def _turn(speaker: str, text: str) -> Turn:
    mark = MARK.match(text.strip())
    return Turn(speaker, seconds(mark[1]) if mark else NAN, [_SHORT_PAUSE.sub("", MARK.sub("", text))])
