"""Researchers' tables, their times, and the Python API."""

import datetime
import gzip
import subprocess
import sys

import pandas as pd
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import COLUMNS
from teamlens.readers import read_cells, read_file, read_transcript
from tests.readers.writers import save, table, xlsx

CLEAN = [("Ann", 0.5, 3, "Hi, all"), ("Bo", 1200.25, 1202, "NA")]


@pytest.mark.parametrize(
    "text",
    [
        'Speaker Name ,Start (s),END_TIME,Utterance\nAnn,0.5,3,"Hi, all"\n\n,,,\nBo, 1200.25, 1202, NA\n',
        'Pumps,,,\n\n# Lab\nspeaker,start,end,text\n,s,s,\nAnn,0.5,3,"Hi, all"\nBo,1200.25,1202,NA\nTotal,1,2,',
        "sep=;\nspeaker;start;end;text\nAnn;0,5;3;Hi, all\nBo;1.200,25;1 202;NA\n",
        'speaker,start,end,text,\nAnn,0.5 s,3 s,"Hi, all",\nspeaker,start,end,text,\nBo,"1,200.25 s",1202 s,NA,\n',
        "text\tend_ms\tstart_ms\twho\nHi, all\t3000\t500\tAnn\nNA\t1202000\t1200250\tBo\n",
        "speaker|start|end|text\nAnn|500|3000|Hi, all\nBo|1200250|1202000|NA\n",
        'speaker,start,end,text\nAnn,0:00.5,0:03,"Hi, all"\nBo,00:20:00.250,20:02,NA\n',
        'speaker,start,duration,text\nAnn,0.5,2.5,"Hi, all"\nBo,1200.25,1.75,NA\n',
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(read, text):
    assert read(text, "talk.csv") == CLEAN


def timed(*stamps, header="timestamp"):
    return table([("Ann", stamp, "Hi") for stamp in stamps], ("speaker", header, "text"))


@pytest.mark.parametrize(
    "stamps",
    [
        ("2026-11-01T01:59:30-04:00", "2026-11-01T01:00:30-05:00"),
        ("2026-10-06T23:59:30Z", "2026-10-07 00:00:30+00:00"),
        ("12/10/2026 23:59:30", "13/10/2026 00:00:30"),
        ("10/12/26 11:59 PM", "10/13/26 12:00 AM"),
        ("03/04/2026 10:00", "03/04/2026 10:01"),
        ("Oct 6, 2026, 3:02 PM", "6 October 2026 15:03"),
        ("23:59:30", "00:00:30"),
        ("1791300000", "1791300060"),
        ("1791300000000", "1791300060000"),
        ("46301.5", "46301.500694444"),
    ],
)
def test_wall_clock_times_count_from_the_first(read, stamps):
    assert [start for _, start, _, _ in read(timed(*stamps), "chat.csv")] == [0, 60]


@pytest.mark.parametrize(
    ("stamps", "message", "setting", "starts"),
    [
        (("03/04/2026 10:00", "04/04/2026 10:00"), "date 03/04/2026 is ambig", {"date_order": "day-first"}, [0, 86400]),
        (("0", "12000"), "time unit.*seconds or milliseconds", {"time_unit": "milliseconds"}, [0, 12]),
        (("14:05", "14:07"), "time unit.*hours:minutes", {"time_unit": "minutes"}, [0, 120]),
    ],
)
def test_what_is_ambiguous_is_named_and_a_setting_settles_it(read, stamps, message, setting, starts):
    with pytest.raises(TeamLensError, match=f"{message}.*{next(iter(setting))}"):
        read(timed(*stamps), "chat.csv")
    assert [start for _, start, _, _ in read(timed(*stamps), "chat.csv", **setting)] == starts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (timed("1", "about 2"), 'Row 3 has "about 2" under "timestamp"'),
        (timed("1", "inf"), 'Row 3 has "inf"'),
        (timed("0:01", "0:75"), 'Row 3 has "0:75"'),
        (timed("2026-10-06 10:00", "10:01"), 'Row 3 has "10:01"'),
        (timed("1,250", "2,500"), "comma may mark decimals or thousands"),
        ("speaker,text\nAnn,Hi\nBo,Yes, now\n", "Row 3 has 3 cells, but the header has 2"),
        ('speaker,text\nAnn,"Hi\nBo,Yes\n', "Row 2 has a quotation mark"),
        ("speaker,text,text\nAnn,Hi,Hallo\n", 'Two columns are headed "text"'),
    ],
)
def test_a_doubtful_table_is_refused_with_its_row(read, text, message):
    with pytest.raises(TeamLensError, match=message):
        read(text, "talk.csv")


def test_team_comm_tools_times_are_milliseconds(read):
    text = "conversation_num,speaker_nickname,message,timestamp\n1,a,Hi,0\n1,b,Yes,12000\n"
    assert [start for _, start, _, _ in read(text, "chat.csv")] == [0, 12]


def test_tab_separated_speech_may_open_with_a_quotation(read):
    assert read('speaker\ttext\nAnn\t"Yes" he said\n', "a.tsv") == [("Ann", None, None, '"Yes" he said')]


def test_private_rows_of_a_chat_table_are_dropped(read):
    assert read("from,to,message\nAnn,Everyone,Hi\nBo,Ann,secret\n", "a.csv") == [("Ann", None, None, "Hi")]
    assert read("from,private,message\nAnn,no,Hi\nBo,yes,secret\n", "a.csv") == [("Ann", None, None, "Hi")]


def test_read_transcript_gives_the_utterance_table(tmp_path):
    text = "group,speaker,start,text,code\n7.0,007,1,Hi,NA\n,,,,x\n,,,Yes,1\n"
    path = save(tmp_path / "week 1.csv.gz", gzip.compress(text.encode()))
    assert list(read_transcript(path)) == [*COLUMNS, "medium"]
    assert read_transcript(path, keep_extra=True).fillna(-1).to_numpy().tolist() == [
        ["7", "week 1", "007", 1, -1, "Hi", "speech", "NA"],
        ["7", "week 1", "", -1, -1, "Yes", "speech", "1"],
    ]


def test_a_pandas_table_with_columns_guessed_or_given():
    stamps = pd.to_datetime(["2026-10-06 10:00:00", "2026-10-06 10:00:09", None], utc=True)
    frame = pd.DataFrame({"author": [1, None, 2], "timestamp": stamps, "wat": ["Hi", 42, None]})
    read = read_transcript(frame, {"text": "wat"})
    assert read[["speaker", "start", "text", "medium"]].to_numpy().tolist() == [
        ["1", 0, "Hi", "chat"],
        ["", 9, "42", "chat"],
    ]
    pd.testing.assert_frame_equal(read_transcript(read), read)
    with pytest.raises(TeamLensError, match=r"no text column.*author, timestamp, wat"):
        read_transcript(frame)
    with pytest.raises(TeamLensError, match='no column "wer"'):
        read_transcript(frame, {"text": "wat", "speaker": "wer"})


def test_the_column_map_of_the_course_above_a_file_applies(tmp_path):
    save(tmp_path / "teamlens.toml", '[reading.columns]\nspeaker = "Wer"\ntext = "Was"\n')
    read = read_transcript(save(tmp_path / "red" / "a.csv", "Protokoll\nWer;Was\nAnn;Hallo\n"))
    assert (read.speaker[0], read.text[0]) == ("Ann", "Hallo")


def test_each_sheet_of_talk_is_a_meeting_and_notes_are_passed_over(tmp_path):
    header = ("speaker", "time", "text")
    book = xlsx(
        Notes=[("About this file",)],
        week1=[header, ("Ann", datetime.timedelta(hours=7), "Hi")],
        week2=[(), (None, *header), (None, "Bo", datetime.time(0, 1), 12)],
    )
    read = read_transcript(save(tmp_path / "a.xlsx", book))
    assert read[["meeting", "start", "text"]].to_numpy().tolist() == [["week1", 25200, "Hi"], ["week2", 60, "12"]]


def test_read_cells_finds_a_header_that_it_does_not_know(tmp_path):
    cells = read_cells(save(tmp_path / "a.csv", "Codes;;\n\nitem;kappa;;kappa\n007;NA;;0,5\nname;1;;2\n"))
    assert cells.to_dict("list") == {"item": ["007", "name"], "kappa": ["NA", "1"], "kappa 4": ["0,5", "2"]}


def test_importing_the_readers_loads_no_heavy_library():
    code = "import sys, teamlens.intake.who_is_who; print(*{'pandas', 'openpyxl'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize(
    ("written", "read_as"),
    [
        (("46279", "46286.5"), ["2026-09-14", "2026-09-21"]),
        (("Sep 14", "Sep 21"), ["Sep 14", "Sep 21"]),
        (("2026-09-14", "n/a"), ["2026-09-14", "2026-09-14"]),
        (("1789400000", "1789400060"), ["", ""]),
    ],
)
def test_days_are_told_apart_however_they_are_written(tmp_path, written, read_as):
    (path := tmp_path / "talk.csv").write_text("date,speaker,text\n{},Ann,Hello\n{},Bo,Again\n".format(*written))
    assert read_file(path).columns["date"] == read_as


@pytest.mark.parametrize("everyone", ["Everyone", "Everyone in meeting", "All Participants", "Todos"])
def test_a_private_row_is_left_out_and_counted(tmp_path, everyone):
    (path := tmp_path / "chat.csv").write_text(f"sender,to,message\nAnn,{everyone},Hello\nAnn,Bo,Psst\n")
    transcript = read_file(path)
    assert ([line.text for line in transcript.lines], transcript.notes) == (["Hello"], ["Left out: 1 private message."])


def test_a_team_is_one_in_any_case(tmp_path):
    (path := tmp_path / "list.csv").write_text("name,team\nAnn Lee,Team A\nBo Chan,team a\nCy Diaz,Team A.\n")
    assert {student.team for student in read_file(path).students} == {"Team A"}
    path.write_text("team,speaker,text\nRed,Ann,Hello\nRED,Bo,Again\n")
    assert read_file(path).columns["team"] == ["Red", "Red"]
