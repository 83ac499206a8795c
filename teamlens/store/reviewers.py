"""Who reviews each team's drafts."""

from collections.abc import Mapping

from teamlens.store.database import Table


class Reviewers(Table):
    def all(self) -> dict[str, str]:
        """Return the reviewer of each team that has one."""
        return dict(self._db.query("SELECT team, reviewer FROM reviewers"))

    def assign(self, reviewers: Mapping[str, str]) -> None:
        """Set each named team's reviewer. An empty name leaves the team with none."""
        with self._db.transaction():
            for team, reviewer in reviewers.items():
                self._db.query("DELETE FROM reviewers WHERE team = ?", team)
                if reviewer:
                    self._db.query("INSERT INTO reviewers VALUES (?, ?)", team, reviewer)
