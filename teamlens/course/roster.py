"""Who is in the course."""

from pydantic import BaseModel

from teamlens.course.names import name_words
from teamlens.course.utterances import Role


class Student(BaseModel):
    """One person on the roster. `name` is "First Last"."""

    name: str
    uid: str = ""
    """TeamLens's own id for them, which outlasts a new name, address or team. Empty until a run has stored them."""
    email: str | None = None
    team: str | None = None
    teams: list[str] = []
    """Every team that a roster lists them in, `team` among them."""
    id: str | None = None
    """As the roster gives it, such as Canvas's number."""
    role: Role = Role.STUDENT
    opted_out: bool = False
    consent_listed: bool = False
    """A roster has a column for it, so `opted_out` is an answer even where it is False."""
    aliases: list[str] = []
    listed: bool = False
    """A roster has or had them. Anyone else is known only by a speaker's label or from the settings."""
    left: bool = False
    """No roster has them any more. Their lines stay theirs, and they are sent nothing."""
    former_names: list[str] = []
    """The names and addresses that earlier rosters gave them."""
    suffix: str = ""
    """What `name` ends in to tell them from a namesake, as in "Alex Kim (akim2)"."""

    @property
    def plain_name(self) -> str:
        return self.name.removesuffix(self.suffix)

    @property
    def name_key(self) -> str:
        """The plain name's folded words, sorted, so that "Lee, Ann" and "Ann Lee" compare equal."""
        return " ".join(sorted(name_words(self.plain_name)))
