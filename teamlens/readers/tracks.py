"""The audio file that Zoom can save for each participant, in the folder "Audio Record" beside the recording."""

import re
from pathlib import PurePath

_NAMED = re.compile(r"audio(?:_only)?[_\d]*(.*?)[_\d]*", re.IGNORECASE | re.DOTALL)


def track_speaker(path: PurePath) -> str | None:
    """Say whose track a recording is, as in "audioJohnSmith98796876.m4a"; None if it is no participant's track."""
    if path.parent.name.casefold() != "audio record":
        return None
    named = _NAMED.fullmatch(path.stem)
    return (named and named[1].strip()) or path.stem
