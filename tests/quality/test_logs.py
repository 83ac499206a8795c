import os
import subprocess

import pandas as pd
import pytest

from teamlens import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.quality.folder import read_folder
from teamlens.quality.log_features import log_blocks
from teamlens.readers.activity import is_log, read_activity
from teamlens.readers.cells import from_text
from tests.quality.tables import EVENTS, TALK, write

MOODLE_HEADER = "Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address\n"
MOODLE = """\
"14/10/26, 14:52",Ana Ruiz,-,Assignment: Bot,Assignment,A submission has been submitted.,The user,web,192.0.2.1
"14/10/26, 14:52",Ana Ruiz,-,Assignment: Bot,File submissions,A file has been uploaded.,The user,web,192.0.2.1
"14/10/26, 14:51",Dee Marsh,-,Course: AI,System,Course viewed,The user,web,192.0.2.2
"14/10/26, 14:51",Cy Stone,-,Course: AI,System,Course viewed,The user,web,192.0.2.2
"14/10/26, 14:50",-,-,Course: AI,System,Grade item updated,The user,cli,
"13/10/26, 09:00",Ben Okoye,-,Course: AI,System,Course viewed,The user,web,192.0.2.3
"""
ROSTER = "name,team,opted out\nAna Ruiz,A,no\nBen Okoye,B,no\nCy Stone,B,yes\n"


def read(tmp_path, text, **settings):
    return read_activity(write(tmp_path, log=text) / "log.csv", ReadingSettings(**settings))


def git(folder, *arguments, who="Ana Ruiz <ana@example.edu>", when="2026-10-14T15:00:00+02:00"):
    name, address = who.rstrip(">").split(" <")
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": address, f"GIT_{role}_DATE": when}
    subprocess.run(["git", "-C", str(folder), *arguments], check=True, capture_output=True, env=environment)


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "logs" / "A"
    folder.mkdir(parents=True)
    git(folder, "init", "-b", "main")
    (folder / ".mailmap").write_text("Ben Okoye <ben@example.edu> <bo@laptop.example>\n")
    commit = ("commit", "--allow-empty", "-m")
    git(folder, *commit, "Start the parser\n\nCo-authored-by: bo <bo@laptop.example>")
    git(folder, "switch", "-c", "side")
    git(folder, *commit, "Add tests", who="benny <bo@laptop.example>", when="2026-10-14T13:30:00+00:00")
    git(folder, "switch", "main")
    git(folder, *commit, "Bump", who="dependabot[bot] <bot@example.com>", when="2026-10-14T15:40:00+02:00")
    git(
        folder, "merge", "--no-ff", "side", "-m", "Merge", who="ana <ANA@example.edu>", when="2026-10-14T16:00:00+02:00"
    )
    return folder


@pytest.mark.parametrize(
    "text",
    [
        "team,time,actor,event\nA,90.5,Ana,add\nA,4000,Ben,submit\n",
        "Log of the term\n\nGroup;Timestamp;User;Action\nA;4000;Ben;submit\n\nA;90,5;Ana;add\n",
        "team_no\ttime\tsubject\tverb\nA\t0:01:30.5\tAna\tadd\n\t1:06:40\tBen\tsubmit\n",
        "team,time_ms,actor,event\nA,90500,Ana,add\nA,4000000,Ben,submit\n",
    ],
)
def test_an_event_table_reads_alike_however_it_is_saved(tmp_path, text):
    events = read(tmp_path, text).events[["team", "time", "actor", "event"]]
    assert events.to_numpy().tolist() == [["A", 90.5, "Ana", "add"], ["A", 4000, "Ben", "submit"]]


def test_events_far_apart_are_still_seconds_and_bare_dates_are_days(tmp_path):
    assert read(tmp_path, "time,event\n0,a\n5000,a\n9000,a\n").events["time"].tolist() == [0, 5000, 9000]
    log = read(tmp_path, "date,event\n2026-10-14,a\n2026-10-16,a\n")
    assert log.dated
    assert log.events["time"].diff()[1] == 2 * 86_400


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("team,time,what\nA,1,add\n", 'no column "event"'),
        ("team,time,event\nA,1,add\nA,2,\n", "Row 3 has nothing"),
        ("team,time,event\nA,1,add\nA,soon,add\n", 'Row 3 has "soon"'),
        ("team,time,event\nA,03/04/26 10:00,add\n", "ambiguous"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(TeamLensError, match=f"log.csv.*{cause}"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    "header",
    [MOODLE_HEADER, "Hora,Nome completo,Usuário afetado,Contexto,Componente,Nome do evento,Descrição,Origem,IP\n"],
)
def test_a_moodle_log_is_turned_oldest_first_and_keeps_no_address(tmp_path, header):
    log = read(tmp_path, header + MOODLE)
    assert log.format == "Moodle log"
    assert log.events["event"].tolist()[-2:] == ["A file has been uploaded.", "A submission has been submitted."]
    assert pd.Timestamp(log.events["time"][0], unit="s") == pd.Timestamp("2026-10-13 09:00")
    assert "192.0.2" not in log.events.to_csv()


@pytest.mark.parametrize("time", ["14/10/26, 14:52:07", "10/14/26, 14:52:07", "14 October 2026, 2:52:07 PM"])
def test_moodles_ways_of_writing_a_time(tmp_path, time):
    log = read(tmp_path, f'{MOODLE_HEADER}"{time}",Ana Ruiz,-,Course: AI,System,Course viewed,The user,web,\n')
    assert pd.Timestamp(log.events["time"][0], unit="s") == pd.Timestamp("2026-10-14 14:52:07")


def test_the_roster_gives_a_moodle_log_its_teams_and_its_opt_outs(tmp_path):
    write(tmp_path / "logs", moodle=MOODLE_HEADER + MOODLE)
    with pytest.raises(TeamLensError, match=r"roster\.csv"):
        read_folder(tmp_path)
    data = read_folder(write(tmp_path, roster=ROSTER))
    assert data.events.groupby("team")["actor"].agg(set).to_dict() == {"A": {"Ana Ruiz"}, "B": {"Ben Okoye"}}
    assert "Dee Marsh" in " ".join(data.notes)
    assert "Cy Stone" not in " ".join(data.notes)


def test_a_repository_has_its_co_authors_under_their_mailmap_names(repository):
    log = read_activity(repository)
    assert log.events[["actor", "co_authors", "event", "text"]].to_numpy().tolist() == [
        ["Ana Ruiz", "Ben Okoye", "joint commit", "Start the parser"],
        ["Ben Okoye", "", "commit", "Add tests"],
        ["Ana Ruiz", "", "merge", "Merge"],
    ]
    assert pd.to_datetime(log.events["time"], unit="s").dt.strftime("%H:%M").tolist() == ["15:00", "15:30", "16:00"]
    activity = log_blocks(log.events.assign(unit=0, timeline=0), 1)[-1]
    assert dict(zip(activity.names, activity.values[0], strict=True))["evenly shared events"] == pytest.approx(1)


def test_a_repository_is_named_after_its_team_and_loses_the_commits_of_one_who_opted_out(repository, tmp_path):
    data = read_folder(write(tmp_path, roster="name,email,team,opted out\nB. Okoye,ben@example.edu,A,yes\n"))
    assert data.events[["team", "event"]].to_numpy().tolist() == [["A", "merge"]]


def test_a_folder_inside_a_repository_is_not_taken_for_it(repository, tmp_path):
    (inside := repository / "inside").mkdir()
    with pytest.raises(TeamLensError, match="not a git repository"):
        read_activity(inside)
    (inside / ".git").mkdir()
    with pytest.raises(TeamLensError, match="git cannot read it"):
        read_activity(inside)
    git(inside, "init")
    with pytest.raises(TeamLensError, match="no commits"):
        read_activity(inside)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (EVENTS, True),
        (MOODLE_HEADER + MOODLE, True),
        (TALK, False),
        (ROSTER, False),
        ("speaker,start,text,event\nAna,1,Hello,greeting\n", False),
    ],
)
def test_a_log_is_told_from_a_transcript_and_a_roster(text, expected):
    assert is_log(from_text(text)) == expected
