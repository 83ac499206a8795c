"""A course's state: one SQLite file in `COURSE/.teamlens/`."""

from pathlib import Path
from typing import Self

from teamlens.course.settings import database_path
from teamlens.store.calls import Calls
from teamlens.store.corrections import Corrections
from teamlens.store.database import Database
from teamlens.store.deliveries import Deliveries
from teamlens.store.experiment import Experiment
from teamlens.store.generated import Generated
from teamlens.store.meetings import Meetings
from teamlens.store.messages import StoredMessages
from teamlens.store.notes import Notes
from teamlens.store.ratings import Ratings
from teamlens.store.reviewers import Reviewers


class Store:
    """An open store, which threads may share. Every change is committed before its method returns."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self.database = Database(folder, create=create)
        self.meetings = Meetings(self.database)
        self.feedback = StoredMessages(self.database)
        self.corrections = Corrections(self.database)
        self.ratings = Ratings(self.database)
        self.notes = Notes(self.database)
        self.reviewers = Reviewers(self.database)
        self.calls = Calls(self.database)
        self.experiment = Experiment(self.database)
        self.deliveries = Deliveries(self.database, self.feedback)
        self.generated = Generated(self.database, folder)
        self.deliveries.recover()

    @staticmethod
    def exists(folder: Path) -> bool:
        return database_path(folder).exists()

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
