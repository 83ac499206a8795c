"""The command as a whole process."""

import csv
import json
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest

from teamlens.course.utterances import COLUMNS, SCORE_COLUMNS
from teamlens.eval.scripted_llm import serve, shape_of
from tests.support.command import COMMAND, teamlens
from tests.support.courses import talk, write_meeting


def test_the_demo_runs_the_sample_and_prints_its_drafts_without_a_terminal(tmp_path):
    done = teamlens("demo", tmp_path / "demo")
    assert done.returncode == 0, done.stderr
    assert "model-written" in done.stdout
    assert "no LLM was used" in done.stdout
    exported = json.loads(teamlens("export", tmp_path / "demo", "--json").stdout)
    assert len(exported["meetings"]) == 18
    raised = {finding["kind"] for meeting in exported["meetings"] for finding in meeting["findings"]}
    assert {"absent", "missed_tasks", "no_plan", "idea_passed_over"} <= raised
    assert any(flag["kind"] == "distress" for flag in exported["meetings"][14]["flags"])
    assert any(task["activity"] for meeting in exported["meetings"] for task in meeting["summary"]["tasks"])
    assert sum(item["level"] == "team" for item in exported["feedback"]) == 6
    assert all(item["id"] in done.stdout for item in exported["feedback"])
    meeting, message = exported["meetings"][0], exported["feedback"][0]
    assert {"team", "meeting", "scores", "findings", "windows"} <= set(meeting)
    assert {"kind", "speaker", "quotes"} <= set(meeting["findings"][0])
    assert set(meeting["windows"][0]["parts"]) == {"polarity", "voice", "head", "face"}
    assert {"id", "team", "meeting", "level", "to", "status", "text", "quotes", "drafted_by"} <= set(message)
    assert {"speaker", "start", "text"} <= set(message["quotes"][0])


def test_the_demo_leaves_a_folder_of_other_files_alone(small_course):
    assert "already holds other files" in teamlens("demo", small_course).stderr


def test_one_bad_file_is_listed_and_the_rest_can_be_approved(small_course):
    (small_course / "bad.csv").write_text("speaker,start,end\nAda Quill,0,1\n")
    done = teamlens("run", small_course, "--json")
    assert done.returncode == 1
    assert "bad.csv" in done.stderr
    assert json.loads(done.stdout)["drafted"] == 1
    id = teamlens("drafts", small_course).stdout.split()[0]
    assert teamlens("approve", small_course, id).returncode == 0
    assert f"{id}  approved" in teamlens("drafts", small_course).stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["run", "{empty}"], "no meeting to read"),
        (["run", "{empty}/missing"], "not a folder"),
        (["run", "{course}", "--llm", "openai:gpt-4o"], "OPENAI_API_KEY"),
        (["run", "{course}", "--classifier", "nosuch"], "nosuch"),
        (["run", "{course}", "--roster", "{empty}/none.csv"], "none.csv"),
        (["export", "{course}", "--json"], "teamlens run"),
        (["score", "{empty}/none.csv", "-o", "{empty}/out.csv"], "none.csv"),
        (["score", "{course}/week1.csv", "-o", "{course}/week1.csv"], "another name"),
    ],
)
def test_bad_input_gets_one_plain_message(small_course, tmp_path, arguments, advice):
    (empty := tmp_path / "empty").mkdir()
    done = teamlens(*(argument.format(empty=empty, course=small_course) for argument in arguments))
    assert done.returncode == 1
    assert advice in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not list(empty.iterdir())


def test_a_misspelt_setting_is_named(small_course):
    (small_course / "teamlens.toml").write_text("[course]\nsignatur = 'Dr Ames'\n")
    assert "course.signatur: there is no such setting" in teamlens("run", small_course).stderr


def test_score_keeps_the_rows_in_order_and_formulas_inert(tmp_path):
    rows = [("B", "=HYPERLINK(A1)"), ("A", ""), *talk(lines=3)]
    write_meeting(tmp_path / "in.csv", rows)
    assert teamlens("score", tmp_path / "in.csv", "-o", tmp_path / "out.csv").returncode == 0
    with (tmp_path / "out.csv").open(encoding="utf-8") as file:
        scored = list(csv.DictReader(file))
    assert list(scored[0]) == [*COLUMNS, *SCORE_COLUMNS]
    assert [row["text"] for row in scored] == ["'=HYPERLINK(A1)", *(text for _, text in rows[2:])]


def test_ctrl_c_during_an_llm_call_ends_the_run_and_the_next_repeats_no_call(small_course):
    waiting, release = threading.Event(), threading.Event()

    def stall(request):
        if shape_of(request) == "Messages":
            waiting.set()
            release.wait(60)

    with serve(stall) as server:
        arguments = ["run", str(small_course), "--llm", "openai:m", "--base-url", server.url]
        # A shell's background job ignores Ctrl-C, and the command would inherit that.
        heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
            assert waiting.wait(60)
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=30)[1]
        release.set()
        assert process.returncode == 130
        assert "Traceback" not in errors
        assert teamlens(*arguments).returncode == 0
    assert len(server.prompts("Notes")) == 1


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*{{name.split('.')[0] for name in sys.modules}})"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_the_command_starts_without_heavy_libraries_and_a_run_without_a_front_end(small_course):
    assert not loaded_by("import teamlens.cli") & {"pandas", "numpy", "textual", "langgraph", "onnxruntime"}
    run = f"import teamlens; teamlens.Course({str(small_course)!r}).run()"
    assert not loaded_by(run) & {"textual", "torch", "openai"}


def test_a_run_without_an_llm_opens_no_connection_whatever_the_environment(small_course, monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2", "LANGSMITH_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "true")
    monkeypatch.setenv("LANGSMITH_ENDPOINT", "http://127.0.0.1:9")
    watch = (
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and print('CONNECTED'))"
    )
    assert "CONNECTED" not in loaded_by(f"{watch}; import teamlens; teamlens.Course({str(small_course)!r}).run()")
