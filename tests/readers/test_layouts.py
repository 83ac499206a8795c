"""The layouts of the case files in other languages, locales and versions. All of the talk is invented."""

import json
from pathlib import Path

import pandas as pd
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import load_settings
from teamlens.readers import read_file
from teamlens.readers.formats import Reader
from teamlens.readers.source import Unrelated, on_disk
from tests.readers.writers import docx, save, zipped

ANN, BO = "Ann Lee", "Bo Chan"


def brief(rows):
    return [(who, start, text) for who, start, _, text in rows]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("14/10/2026, 23:59 - ", "15/10/2026, 00:01 - "),
        ("03/10/2026, 23:59 - ", "04/10/2026, 00:01 - "),
        ("10/3/26, 11:59\u202fPM - ", "10/4/26, 12:01\u202fAM - "),
        ("03.10.26, 23:59 - ", "04.10.26, 00:01 - "),
        ("3.10.2026 klo 23.59 - ", "4.10.2026 klo 0.01 - "),
        ("14/10/26, 11:59 p.\xa0m. - ", "15/10/26, 12:01 a.\xa0m. - "),
        ("14-10-2026 23:59 - ", "15-10-2026 00:01 - "),
        ("2026/10/3 下午11:59 - ", "2026/10/4 上午12:01 - "),
        ("[3/10/26, 11:59:00 AM] ", "[3/10/26, 12:01:00 PM] "),
        ("[23:59, 14/10/2026] ", "[00:01, 15/10/2026] "),
        ("[03.10.26, 23:59:00] ", "[04.10.26, 00:01:00] "),
        ("[14/10/2026 à 23:59:00] ", "[15/10/2026 à 00:01:00] "),
        ("[2026. 10. 3. 오후 11:59:00] ", "[2026. 10. 4. 오전 12:01:00] "),
    ],
)
def test_whatsapp_in_each_locale(read, first, second):
    text = f"{first}Ann Lee hat die Gruppe „A: B“ erstellt\n{first}{ANN}: At six: the lab\nNote: bring glue\n"
    text += f"{second}+44 7700 900123: Yes\n"
    assert brief(read(text)) == [(ANN, 0, "At six: the lab Note: bring glue"), ("+44 7700 900123", 120, "Yes")]


@pytest.mark.parametrize(
    ("stamp", "written", "kept"),
    [
        ("14/10/2026, 18:02 - ", "<Medien ausgeschlossen>", ""),
        ("14/10/2026, 18:02 - ", "IMG-20261014-WA0001.jpg (archivo adjunto)\nThe deck", "The deck"),
        ("14/10/2026, 18:02 - ", "At five <Ce message a été modifié>", "At five"),
        ("14/10/2026, 18:02 - ", "This message was deleted", ""),
        ("14/10/2026, 18:02 - ", "POLL:\nWhen?\nOPTION: Monday (2 votes)", ""),
        ("14/10/2026, 18:02 - ", "if a < b and b > 3", "if a < b and b > 3"),
        ("\u200e[14/10/2026, 18:02:00] ", "\u200e<Anhang: 00000012-PHOTO.jpg>", ""),
        ("\u200e[14/10/2026, 18:02:00] ", "plan.pdf • \u200e3 Seiten \u200eDokument weggelassen", ""),
        ("\u200e[14/10/2026, 18:02:00] ", "The deck \u200eimagen omitida", "The deck"),
        ("[14/10/2026, 18:02:00] ", "Ask @\u2068Ann Lee\u2069 \u200e<Se editó este mensaje.>", "Ask @Ann Lee"),
    ],
)
def test_what_whatsapp_adds_is_not_talk(read, stamp, written, kept):
    rows = read(f"{stamp.lstrip(chr(0x200E))}{ANN}: Hi\n{stamp}{BO}: {written}\n")
    assert [text for *_, text in rows] == list(filter(None, ["Hi", kept]))


def test_a_direct_whatsapp_chat_is_never_read(read):
    talk = f"[14/10/2026, 18:02:00] {ANN}: secret\n[14/10/2026, 18:03:00] {BO}: secret\n"
    with pytest.raises(Unrelated, match="direct messages"):
        read(f"[14/10/2026, 18:01:00] {BO}: \u200eMessages are encrypted.\n{talk}", "_chat.txt")
    with pytest.raises(Unrelated, match="direct messages"):
        read(talk, f"WhatsApp-Chat mit {BO}.txt")


def test_whatsapp_dates_that_may_be_either_way_round_are_not_guessed(read):
    text = f"3/10/26 18:02 - {ANN}: Hi\n4/10/26 18:02 - {BO}: Yes\n"
    with pytest.raises(TeamLensError, match="date_order"):
        read(text)
    assert read(text, date_order="Day first")[1][1] == 86400


@pytest.mark.parametrize(
    ("times", "notice"),
    [
        (["59 minutes 50 seconds", "1 hour", "1 hour 2 minutes 3 seconds"], "Ann Lee stopped transcription"),
        (
            ["59 Minuten 50 Sekunden", "1 Stunde 0 Minuten", "1 Stunde 2 Minuten 3 Sekunden"],
            "Cy hat die Transkription beendet",
        ),
        (["59 minutos y 50 segundos", "1 hora", "1 hora, 2 minutos y 3 segundos"], "Ann Lee detuvo la transcripción."),
        (["59 分 50 秒", "1 時間", "1 時間 2 分 3 秒"], "Ann Lee が停止しました"),
    ],
)
@pytest.mark.parametrize("gap", ["", "\n"])
def test_text_pasted_from_teams(read, times, notice, gap):
    one, two, three = times
    text = f"AL\n{ANN}\n{one}{gap}59:50\n{ANN} {one}\nIt takes 5 minutes\n{ANN} {two}\nOK\n"
    text += f"Speaker 1\n{three}{gap}1:02:03\nSpeaker 1 {three}\nThe transcript is on\n\n{notice}\n"
    assert brief(read(text)) == [
        (ANN, 3590, "It takes 5 minutes"),
        (ANN, 3600, "OK"),
        ("Speaker 1", 3723, "The transcript is on"),
    ]


@pytest.mark.parametrize(
    "turn", ["{0}\n{1}\n{2}\n", "{0}\n\n{1}\n\n{2}\n\n", "{1}\n{0}\n{2}\n\n", "{0}\n[{1}] - {2}\n", "{0}: [{1}] {2}\n"]
)
def test_a_time_above_below_or_after_the_name(read, turn):
    talk = [(ANN, 4, "Can you hear me"), (BO, 9, "Okay"), (ANN, 12, "Good."), ("Cy Dunn", 15, "Okay"), (BO, 20, "Bye")]
    assert brief(read("".join(turn.format(who, f"00:00:{at:02}", text) for who, at, text in talk))) == talk


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("names", [(ANN, BO, "Cy Dunn"), ("You", "Tobias", "Zoë"), ("李明", "王芳", "张伟")])
def test_names_above_unpunctuated_captions(read, names, gap):
    a, b, c = names
    talk = [(a, "can you all hear me"), (b, "Yes"), (a, "then let us start"), (c, "Yes"), (b, "we have ninety left")]
    assert [row[::3] for row in read("".join(f"{who}\n{text}\n{gap}" for who, text in talk))] == talk


def test_a_turn_of_several_lines_below_a_title(read):
    text = f"Bridge Team\n6 October 2026\n\n{ANN}\nIt sags.\nOkay\n{BO}\nWhere?\n{ANN}\nHere.\nOkay\n{BO}\nI see.\n"
    assert [row[::3] for row in read(text)] == [
        (ANN, "It sags. Okay"),
        (BO, "Where?"),
        (ANN, "Here. Okay"),
        (BO, "I see."),
    ]


def test_each_of_atrains_files(read):
    title, a, b = "Transcription for 2026-10-06 team4.m4a\n", "SPEAKER_00", "SPEAKER_01"
    assert brief(read(f"{title}\n{a}\nOne.\nTwo\n\n{b}\nThree.\n\nSpeaker undefined\nHm.\n")) == [
        (a, None, "One."),
        (a, None, "Two"),
        (b, None, "Three."),
        (None, None, "Hm."),
    ]
    assert [who for who, *_ in read(f"{title}\nAnn\n[00:00:02] - One.\n\nBo\n[00:00:08] - Two.\n")] == ["Ann", "Bo"]
    maxqda = f"{title[:-1]}\n\n{a}\n[00:00:02] - One. [00:00:05] - Two. \n\n{b}\n[00:00:08] - Three. "
    assert brief(read(maxqda)) == [(a, 2, "One."), (a, 5, "Two."), (b, 8, "Three.")]
    assert brief(read(f"{title}\n[00:00:02] - One.\n[00:00:05] - Two.\n")) == [(None, 2, "One."), (None, 5, "Two.")]


def test_noscribe_in_german_with_pauses_marks_and_overlaps(read):
    head = ["Gruppe: 4", "Transkribiert mit noScribe Vers. 0.6.2\nAudiodatei: C:/a.m4a\n(Sprache: de | Zeitmarken: 1)"]
    body = [
        "S00: [00:00:03] Who (..) has it? [00:01:03] Well? //S01: I do.// Good.",
        "(12 Sekunden Pause)",
        "S01: Here.",
    ]
    expected = [("S00", 3, "Who has it? Well?"), ("S01", None, "I do."), ("S00", None, "Good."), ("S01", None, "Here.")]
    assert brief(read("\n\n".join(head + body))) == expected
    paragraphs = "".join(f'<p><a name="ts_1">{text.replace(chr(10), "<br>")}</a></p>' for text in head + body)
    assert (
        brief(read(f"<html><head><style>p {{}}</style></head><body>{paragraphs}</body></html>", "a.html")) == expected
    )


def test_captions_of_webex_meet_and_subviewer(read):
    timing = "00:00:01.000 --> 00:00:02.000"
    webex = f'1 "Lee, Ann "AJ"" (41)\n{timing}\nPlan: wood\n\n2 "" (0)\n{timing}\nBo: no\n'
    assert [row[::3] for row in read(webex)] == [('Lee, Ann "AJ"', "Plan: wood"), (None, "Bo: no")]
    meet = f"WEBVTT\n\n{timing}\n({ANN})\nWood?\n-\n({BO})\nYes.\n\n{timing}\n({ANN})\n(laughs)\n"
    assert [row[::3] for row in read(meet)] == [(ANN, "Wood?"), (BO, "Yes."), (ANN, "(laughs)")]
    sbv = "00:00:01.50,00:00:02.00\nOne[br]two\n01:00:03.00,01:00:04.00\nThree\n"
    assert read(sbv, "a.sbv") == [(None, 1.5, 2, "One two"), (None, 3603, 3604, "Three")]


@pytest.mark.parametrize(
    ("day", "title", "closing"),
    [
        ("6. Okt. 2026", "Transkript", ["Transkription nach 00:01:40 beendet", "Hinweis: Es kann Fehler enthalten."]),
        ("6 de out. de 2026", "Transcrição", ["A transcrição foi encerrada após 00:01:40", "Pode conter erros."]),
        ("2026年10月6日", "文字起こし", ["00:01:40 より後に文字起こしが終了しました", "誤りがあるかもしれません。"]),
        ("2026-10-06", "Bản chép lời", ["Kết thúc sau 00:01:40", "Có thể có lỗi."]),
    ],
)
def test_meet_in_other_languages(tmp_path, day, title, closing):
    notes = [day, "Viga: Ann Lee propuso otra (00:00:00).", "Viga: otra vez.", f"Team: 4 - {title}"]
    talk = ["00:00:00", f"{ANN}: Did it hold?", f"{BO}: No.", "00:01:10", f"{ANN}: At 10:30:00 then."]
    transcript = read_file(save(tmp_path / "a.docx", docx(notes + talk + closing)))
    assert [line[::3] for line in transcript.lines] == [(ANN, "Did it hold?"), (BO, "No."), (ANN, "At 10:30:00 then.")]
    assert str(transcript.date) == "2026-10-06"


def test_an_older_meet_in_spanish_with_no_time_marks(read):
    text = f"Equipo - Transcripción\nAsistentes\n{ANN}, {BO}\nTranscripción\n{ANN}: Hi\n{BO}: Yes\n"
    assert [row[::3] for row in read(f"{text}La reunión finalizó después de 00:02:00 👋")] == [(ANN, "Hi"), (BO, "Yes")]


def test_talkbank_with_times_and_wrapped_lines(read):
    text = "@Begin\n@Comment:\tone\n\ttwo\n*MAR:\twhich\n\twire ? \x151200_3400\x15\n%com:\tholds\n\tit\n@End\n"
    assert read(text, "a.cha") == [("MAR", 1.2, 3.4, "which wire ?")]


def test_closed_captions_past_midnight_and_times_that_end_a_paragraph(read):
    assert brief(read("23:59:58 So: we stop\nhere.\n00:00:03 Yes.\n")) == [
        (None, 0, "So: we stop here."),
        (None, 5, "Yes."),
    ]
    assert len(read("14:10:05 Here is what we need to do:\n14:10:09 Yes.\n14:10:12 Okay.\n")) == 3
    assert read("I: Why? #00:00:03-2#\n\nB: So. #00:00:05-0#\n")[0] == ("I", None, 3.2, "Why?")


ROWS = [{"speaker": ANN, "start": 1.5, "text": "NA"}, {"speaker": BO, "start": 4, "text": "Twelve"}]


@pytest.mark.parametrize(
    "document",
    [
        "\n".join(map(json.dumps, ROWS)),
        pd.DataFrame(ROWS).to_json(),
        pd.DataFrame(ROWS).to_json(orient="split"),
        json.dumps({"utterances": ROWS, "words": ROWS * 2}),
        json.dumps({"messages": [{"author": r["speaker"], "time": r["start"], "content": r["text"]} for r in ROWS]}),
        json.dumps([{"speaker": {"name": r["speaker"]}, "ts": r["start"], "text": r["text"]} for r in ROWS]),
        json.dumps({"segments": [{"who": r["speaker"], "start": r["start"], "text": r["text"]} for r in ROWS]}),
        json.dumps(
            {"data": {"transcript": {"sentences": [
                {"speaker_id": 0, "speakerName": r["speaker"], "start_time": r["start"], "text": r["text"]}
                for r in ROWS
            ]}}}
        ),
    ],
    ids=range(8),
)  # fmt: skip
def test_rows_saved_as_json(read, document):
    assert brief(read(document, "a.json")) == [(ANN, 1.5, "NA"), (BO, 4, "Twelve")]


@pytest.mark.parametrize(
    "document",
    [
        [{"role": "user", "content": "Hi"}],
        {"contributors": [{"name": ANN, "email": "ann@example.edu"}]},
        [{"id": "1", "team": "Red", "period": "week1", "actor": "Dr Reyes", "text": "Hello team"}],
        {"type": "personal_chat", "messages": [{"from": ANN, "text": "secret"}]},
    ],
)
def test_other_json_is_no_meeting(read, document):
    with pytest.raises(Unrelated):
        read(json.dumps(document), "a.json")


def test_xls_and_ods(read):
    expected = [("Zoë Müller", 5, None, "How many?"), (BO, 62, None, "12")]
    assert read((Path(__file__).parent / "spreadsheets/talk.xls").read_bytes(), "a.xls") == expected
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    time = '<table:table-cell office:value-type="time" office:time-value="PT00H{}S"/>'.format
    twelve = '<table:table-cell office:value-type="float" office:value="12"/>'
    rows = [
        word("Speaker") + word("Start") + word("Text"),
        word("Zoë Müller") + time("00M05") + word("How many?"),
        word(BO) + time("01M02") + twelve,
    ]
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    sheet += '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:body><table:table table:name="Talk">{sheet}</table:table></office:body>',
    }
    assert read(zipped(parts), "a.ods") == expected
    with pytest.raises(TeamLensError, match="damaged spreadsheet"):
        read(zipped({"mimetype": parts["mimetype"]}), "a.ods")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "".join(f"{ANN} {'ABCDEFG'[n // 7]}{'abcdefg'[n % 7]}: Hi\n" for n in [*range(49), *[0, 1] * 30]),
            '49 "speakers"',
        ),
        ("".join(f"{who}: It sags <00:00:0{n}>\n" for n, who in enumerate([ANN, BO] * 3)), "times would be left"),
        ("".join(f"{who} 2026-10-0{n + 1}: Hi\n" for n, who in enumerate([ANN, BO] * 3)), "taken for the speakers"),
    ],
    ids=["speakers", "times", "labels"],
)
def test_a_layout_that_is_not_understood_is_refused(read, text, cause):
    with pytest.raises(TeamLensError, match=f"not understood: .*{cause}") as refusal:
        read(text)
    assert not isinstance(refusal.value, Unrelated)


@pytest.mark.parametrize(
    "text",
    [
        "Ann Lee\nBo Chan\nCy Dunn\nAnn Lee\nBo Chan\nDi Eze\n",
        "Bridge Report\nIt is short.\nOur Method\nWe glued it.\nMain Results\nIt held.\n",
        "12:00:01 INFO started\n12:00:02 INFO ready\n12:00:05 ERROR lost\n",
        "9:00 Lecture\n11:00 Lab\n12:30 Lunch\n",
    ],
)
def test_lists_reports_and_logs_are_no_meeting(read, text):
    with pytest.raises(Unrelated):
        read(text)


def test_a_slack_day_is_not_taken_into_a_course_until_it_is_known_to_be_a_channels(tmp_path):
    day = save(
        tmp_path / "red/2026-10-06.json",
        json.dumps([{"user": who, "ts": "1791300000.0", "text": "Hi"} for who in (ANN, BO)]),
    )

    def found():
        return Reader(load_settings(tmp_path).reading).read(on_disk(day))

    for channels in (None, [{"name": "blue"}]):
        if channels:
            save(tmp_path / "channels.json", json.dumps(channels))
        with pytest.raises(Unrelated, match=r"may hold direct messages.*channels\.json"):
            found()
    save(tmp_path / "channels.json", json.dumps([{"name": "red"}]))
    assert found()[0].labels == [ANN, BO]


def test_a_folder_of_our_own_inside_a_zip_is_not_read(read):
    talk = "speaker,text\nAnn,Hi\n"
    files = {"c/a.csv": talk, "c/sent/.teamlens-generated": "", "c/sent/1/b.csv": talk}
    assert len(read(zipped(files), "course.zip")) == 1


def test_a_named_column_that_matched_nothing_is_said_to(tmp_path, read):
    with pytest.raises(TeamLensError, match=r'text = "Wort" under \[reading.columns\] matched none'):
        read("speaker,start,Was\nAnn,1,Hi\n", "a.csv", columns={"text": "Wort"})
    (tmp_path / "teamlens.toml").write_text('[reading]\ntime_unit = "Seconds"\n[reading.columns]\nSpeaker = "Wer"')
    transcript = read_file(save(tmp_path / "a.csv", "Name der Person,start,text\nAnn,1000,Hi\nBo,9000,Yes\n"))
    assert transcript.lines[1].start == 9000
    assert 'speaker = "Wer" under [reading.columns] matched none of its columns.' in transcript.notes
