"""A git repository's commits, with co-authors, under the names that its `.mailmap` gives."""

import math
import os
import re
import shutil
import statistics
import subprocess
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.readers.activity.log import CO_AUTHORS, MAX_EVENTS, Log, event_frame
from teamlens.readers.transcript import clean

GIT = "Git repository"

_FIELDS = ("%ad", "%aN <%aE>", "%P", "%B")
_CONTACT = re.compile(r"([^<>\n]*)<([^<>\n]*)>")
_CO_AUTHOR = re.compile(r"^co-authored-by:([^<>\n]*<[^<>\n]+>)[ \t\r]*$", re.IGNORECASE | re.MULTILINE)
_TRAILER = re.compile(r"^[\w-]+-by:.*$", re.IGNORECASE | re.MULTILINE)
_SECONDS = 300


def read_repository(path: Path) -> Log:
    """Read every branch's commits but those of bots, by the time of writing.

    Its clock is that of most of its commits.
    """
    # A student's repository may name a program for checking signatures, which must not run.
    log = ["log", "-z", "--no-show-signature", "--encoding=UTF-8", "--topo-order", "--date=raw"]
    refs = ["--exclude=refs/stash", "--exclude=refs/notes/*", "--all", f"--max-count={MAX_EVENTS + 1}"]
    cells = _git(path, *log, "--format=" + "%x00".join(_FIELDS), *refs, "--").split("\0")[:-1]
    commits = [cells[at : at + len(_FIELDS)] for at in range(0, len(cells), len(_FIELDS))][::-1]
    if len(commits) > MAX_EVENTS:
        raise TeamLensError(f"It has more than the limit of {MAX_EVENTS:,} commits. Give a shallow clone.")
    commits = [commit for commit in commits if commit[0] and "[bot]" not in commit[1]]
    if not commits:
        raise TeamLensError("The repository has no commits by people. Fetch its branches, or leave it out.")
    written = sorted({contact.strip() for *_, message in commits for contact in _CO_AUTHOR.findall(message)})
    mapped = _git(path, "check-mailmap", "--stdin", stdin="".join(f"{contact}\n" for contact in written))
    canonical = dict(zip(written, mapped.split("\n"), strict=False))

    moments = [commit[0].split() for commit in commits]
    hours, minutes = divmod(abs(offset := statistics.mode(int(offset) for _, offset in moments)), 100)
    zone = math.copysign(3600 * hours + 60 * minutes, offset)
    people = _People()
    columns: dict[str, list] = {name: [] for name in ("actor", "co_authors", "event", "text")}
    for _, author, parents, message in commits:
        actor = people.name(author)
        others = [canonical[contact.strip()] for contact in _CO_AUTHOR.findall(message) if "[bot]" not in contact]
        partners = [name for name in dict.fromkeys(map(people.name, others)) if name != actor]
        columns["actor"].append(actor)
        columns["co_authors"].append(CO_AUTHORS.join(partners))
        columns["event"].append("merge" if " " in parents else "joint commit" if partners else "commit")
        columns["text"].append("\n".join(filter(None, map(clean, _TRAILER.sub("", message).splitlines()))))
    columns["time"] = [int(seconds) + zone for seconds, _ in moments]
    return Log(GIT, event_frame(len(commits), columns), True, zone, people.addresses)


class _People:
    """One address is one person, however the name before it is spelled."""

    def __init__(self) -> None:
        self.addresses: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def name(self, contact: str) -> str:
        found = _CONTACT.search(contact)
        name, address = (clean(found[1]), found[2].strip().casefold()) if found else (clean(contact), "")
        name = self._names.setdefault(address or name, name.replace(";", ",") or address)
        self.addresses.setdefault(name, address)
        return name


def _git(path: Path, *arguments: str, stdin: str = "") -> str:
    if not (program := shutil.which("git")):
        raise TeamLensError("Reading a repository needs git. Install it, or give the commits as an event table.")
    # Variables such as GIT_DIR would lead to another repository, and so would a search upwards from a damaged one.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CEILING_DIRECTORIES": str(path.resolve().parent), "GIT_NO_LAZY_FETCH": "1"}
    command = [program, "--no-pager", "-C", str(path.resolve()), *arguments]
    try:
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, env=environment, timeout=_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise TeamLensError(f"git did not finish in {_SECONDS} seconds. Give a shallow clone.") from error
    if done.returncode:
        said = clean(done.stderr.decode(errors="replace"))[:300]
        raise TeamLensError(f"git cannot read it ({said}). Clone it again.")
    return done.stdout.decode(errors="replace")
