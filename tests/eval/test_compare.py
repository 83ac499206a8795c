"""`teamlens compare` on a small coded course, against a scripted LLM."""

import hashlib
import json
import re
import shutil
import zipfile

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

from teamlens import Course, TeamLensError
from teamlens.cli import app
from teamlens.eval.compare import compare, rescore
from teamlens.eval.scripted_llm import completion, error, prompt_of, reading, serve, shape_of

LLM = "ollama:reader"
TEAMS = {
    "Red": ("Ada Quill", "Bram Oyelaran"),
    "Blue": ("Cleo Vance", "Dev Raman"),
    "Green": ("Edda Moss", "Finn Okoro"),
}
SAID = (
    ("I love this great plan for the frame", "positive", "joy", "1"),
    ("The motor is under the rear axle", "neutral", "neutral", "0"),
    ("I hate this awful broken battery", "negative", "anger", "0"),
)


def coded(teams=TEAMS, lines=24):
    rows = [
        (team, "week1", TEAMS[team][n % 2], 5.0 * n, f"{SAID[n % 3][0]}, {team.lower()} point {n}.", *SAID[n % 3][1:])
        for team in teams
        for n in range(lines)
    ]
    return pd.DataFrame(rows, columns="team meeting speaker start text sentiment emotion negotiation".split())  # noqa: SIM905


def write(folder, table, settings=""):
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "talk.csv", index=False)
    (folder / "teamlens.toml").write_text(settings)
    return folder


def by_the_words(request):
    """Gives the coders' labels, but takes every line about the battery for neutral."""
    if shape_of(request) != "Labels":
        return reading(request, "high")
    said = dict(re.findall(r"^(\d+) [^:]+: (.*)", prompt_of(request), re.MULTILINE))
    glad = {"sentiment": "positive", "emotion": "joy", "facets": ["negotiation"]}
    flat = {"sentiment": "neutral", "emotion": "neutral", "facets": []}
    keys = request["response_format"]["json_schema"]["schema"]["required"]
    return {key: glad if "love" in said[key.removeprefix("line")] else flat for key in keys}


def figure(result, measure, a, b, statistic, level="line"):
    return result.agreement.set_index(["level", "measure", "rater_a", "rater_b", "statistic"]).loc[
        level, measure, a, b, statistic
    ]


def labels(result, rater, measure="sentiment"):
    given = result.ratings.query("level == 'line' and repeat == 1")
    given = given[(given["rater"] == rater) & (given["measure"] == measure)]
    return result.lines.merge(given.rename(columns={"unit": "line"}))


def saved_files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def command(*arguments):
    return CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def course(tmp_path):
    return write(tmp_path / "course", coded())


@pytest.fixture
def server():
    with serve(by_the_words) as server:
        yield server


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """A whole run, twice over. The second time, the LLM calls the first line of each meeting negative."""

    def wavering(request):
        answer = by_the_words(request)
        if request["seed"] == 2 and "line1" in answer:
            answer["line1"] = answer["line1"] | {"sentiment": "negative"}
        return answer

    folder = write(tmp_path_factory.mktemp("full") / "course", coded())
    with serve(wavering) as server:
        return folder, compare(folder, LLM, base_urls=server.url, repeats=2), server


def test_agreement_with_people_is_what_the_labels_give(full):
    _, result, _ = full
    # A third of the lines are wrong, and chance is 1/3 * 1/3 + 1/3 * 2/3.
    assert figure(result, "sentiment", "human", LLM, "kappa")[["value", "n", "teams"]].tolist() == pytest.approx(
        [0.5, 72, 3]
    )
    assert figure(result, "sentiment", "human", LLM, "spearman")["value"] == pytest.approx(0.75**0.5)
    assert figure(result, "emotion", "human", LLM, "agreement")["value"] == pytest.approx(2 / 3)
    assert figure(result, "negotiation", "human", LLM, "alpha")["value"] == 1
    assert figure(result, "sentiment", "human", "vader", "kappa")["value"] == 1
    expected = cohen_kappa_score(labels(result, "human")["label"], labels(result, "trained")["label"])
    assert figure(result, "sentiment", "human", "trained", "kappa")["value"] == pytest.approx(expected)
    cells = result.confusion.query("level == 'line' and measure == 'sentiment' and rater_a == 'human' and count > 0")
    assert cells.loc[cells["rater_b"] == LLM, ["label_a", "label_b", "count"]].to_numpy().tolist() == [
        ["negative", "neutral", 24],
        ["neutral", "neutral", 24],
        ["positive", "positive", 24],
    ]


def test_repeats_show_how_far_the_llm_agrees_with_itself(full):
    _, result, _ = full
    assert figure(result, "sentiment", LLM, LLM, "agreement")["value"] == pytest.approx(69 / 72)
    assert figure(result, "sentiment", LLM, LLM, "alpha")["value"] < 1
    assert figure(result, "emotion", LLM, LLM, "alpha")["value"] == 1
    assert figure(result, "tone", LLM, LLM, "agreement", "window")["n"] == 3


def test_the_lines_that_differ_most_come_first(full):
    differing = full[1].disagreements.query("measure == 'sentiment'")
    assert differing["distance"].is_monotonic_decreasing
    assert differing["distance"].min() > 0
    battery = differing[differing["text"].str.contains("battery")]
    assert battery[["human", LLM]].drop_duplicates().to_numpy().tolist() == [["negative", "neutral"]]


def test_table_one_sets_the_reports_polarity_beside_the_llms_reading(full):
    folder, result, _ = full
    with Course(folder) as opened:
        polarity = {a.meeting.team: a.windows[0].parts["polarity"] for a in opened.meetings()}
        assert not opened.feedback()
    assert result.table1.set_index("team")["sentiwordnet"].to_dict() == pytest.approx(polarity, abs=0.01)
    assert (
        result.table1[["sentiment", "tone", "engagement"]].to_numpy().tolist() == [["positive", "focused", "high"]] * 3
    )


def test_the_manifest_says_what_was_run_and_what_was_sent(full):
    folder, _, server = full
    text = (folder / "reports/compare/manifest.json").read_text()
    manifest = json.loads(text)
    assert manifest["inputs"]["files"] == {"talk.csv": hashlib.sha256((folder / "talk.csv").read_bytes()).hexdigest()}
    assert manifest["llms"][0]["calls"] == len(server.requests)
    sent = {(request["temperature"], request["seed"]) for request in server.requests}
    assert {(used["temperature"], used["seed"]) for used in manifest["llms"][0]["sampling"]} == sent
    assert "Label lines of a team meeting" in manifest["prompts"]["label_lines"]["template"]
    assert {sent["prompt"] for sent in manifest["llms"][0]["sent"]} == {
        request["messages"][-1]["content"] for request in server.requests
    }
    assert manifest["llms"][0]["versions"]
    assert "Quill" not in text


def test_a_saved_run_gives_the_same_files_with_no_course_and_no_server(full, tmp_path):
    saved = shutil.copytree(full[0] / "reports/compare", tmp_path / "saved")
    assert command(saved, "--rescore", "-o", tmp_path / "again").exit_code == 0
    assert saved_files(tmp_path / "again") == saved_files(saved)


def test_rescoring_a_course_takes_new_labels_and_drops_changed_meetings(full, tmp_path):
    course, table = shutil.copytree(full[0], tmp_path / "course"), coded()
    table.loc[0, "text"] = "Something else altogether."
    write(course, table.replace({"sentiment": {"negative": "neutral"}}))
    result = rescore(course)
    assert figure(result, "sentiment", "human", LLM, "kappa")[["value", "n"]].tolist() == [1, 48]
    assert any("Red, week1 is left out" in caution for caution in result.cautions)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("ratings.csv", "joy", "glee", "'glee' is no label for emotion"),
        ("ratings.csv", "vader", "trained", "rates what an earlier row did"),
        ("lines.csv", "text", "words", "lines.csv cannot be read"),
        ("manifest.json", '"design"', '"plan"', "is damaged"),
    ],
)
def test_a_damaged_run_is_refused(full, tmp_path, file, old, new, message):
    saved = shutil.copytree(full[0] / "reports/compare", tmp_path / "saved")
    (saved / file).write_bytes((saved / file).read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(TeamLensError, match=message):
        rescore(saved)


def test_no_name_label_or_withheld_word_reaches_an_llm_and_staff_are_only_context(tmp_path, server):
    table = coded(["Red"], 40).assign(emotion="=secret-code")
    table.loc[0, ["speaker", "text"]] = "Will Marsh", "Hello from the first window only."
    table.loc[2, ["speaker", "text"]] = "Finn Okoro", "My private opinion of the gearbox."
    table.loc[4, ["speaker", "text"]] = "Professor Hale", "Remember the deadline."
    table.loc[38, "text"] = "thanks will, ask Ada on ada@example.edu or 555 010 9999"
    settings = 'window_minutes = 1\n[reading]\nopted_out = ["Finn Okoro"]\nstaff = ["Professor Hale"]'
    result = compare(write(tmp_path / "course", table, settings), LLM, base_urls=server.url)
    sent = "\n".join(server.prompts())
    assert not re.search(r"Ada|Quill|Bram|Marsh|thanks will|example\.edu|9999|gearbox|secret-code", sent)
    assert "Remember the deadline" in sent
    assert len(result.lines) == len(labels(result, LLM)) == result.windows["lines"].sum() == 38
    assert len(result.windows) == len(server.prompts("Ratings")) == 3
    assert not any(b"gearbox" in content for content in saved_files(tmp_path / "course/reports/compare").values())
    assert any("one team" in caution for caution in result.cautions)
    assert result.agreement["low"].isna().all()


def test_a_later_opt_out_takes_the_saved_words_back(full, tmp_path):
    course = write(shutil.copytree(full[0], tmp_path / "course"), coded(), '[reading]\nopted_out = ["Ada Quill"]')
    assert set(rescore(course).lines["team"]) == {"Blue", "Green"}
    assert not any(b"red point" in content for content in saved_files(course / "reports/compare").values())
    with Course(write(course, coded(), '[reading]\nopted_out = ["Ada Quill", "Dev Raman"]')) as opened:
        opened.run(draft=False)
    assert not (course / "reports/compare").exists()


def test_students_words_stay_text_and_the_output_is_never_a_meeting(tmp_path):
    table = coded(["Red"], 3).assign(meeting="=1+1", sentiment="negative")
    table.loc[0, "text"] = "=cmd() <script>alert(1)</script> I love this great plan"
    course = write(tmp_path / "course", table)
    result = compare(course, out=course / "study")
    page = (course / "study/index.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert not re.search("<script|https?://", page)
    assert pd.read_csv(course / "study/lines.csv").loc[0, ["meeting", "text"]].str[:2].tolist() == ["'=", "'="]
    pd.testing.assert_frame_equal(rescore(course / "study").lines, result.lines)
    shutil.rmtree(course / ".teamlens")
    with Course(course) as opened:
        assert [report.path for report in opened.run(draft=False).intake.files] == ["talk.csv"]


def test_a_sample_is_seeded_spread_over_teams_and_labelled_first(tmp_path, server):
    table = coded()
    table.loc[table["start"] < 60, ["sentiment", "emotion", "negotiation"]] = ""
    course = write(tmp_path / "course", table)
    first, same, other = (compare(course, LLM, base_urls=server.url, sample=9, windows=1, seed=n) for n in (0, 0, 1))
    assert first.lines["team"].value_counts().tolist() == [3, 3, 3]
    assert len(labels(first, "human")) == len(labels(first, LLM)) == len(labels(first, "vader")) == 9
    assert len(first.windows) == 1
    assert first.lines.equals(same.lines)
    assert not first.lines.equals(other.lines)
    assert (same.manifest.llms[0].calls, same.manifest.llms[0].cached) == (0, 4)


def test_labels_follow_their_lines_whatever_the_order_spelling_or_file(tmp_path):
    rows = [
        ("Ada Quill", "2026-09-21 10:00:09", "yeah", "Positive ", "1.0"),
        ("Ada Quill", "2026-09-21 10:00:01", "yeah", "-1", "no"),
        ("Finn Okoro", "2026-09-21 10:00:02", "yeah", "positive", "1"),
        ("Bram Oyelaran", "2026-09-21 10:00:03", "yeah", "0", ""),
        ("Bram Oyelaran", "2026-09-21 10:00:04", "That is the plan then.", "mixed", "TRUE"),
    ]
    table = pd.DataFrame(rows, columns=["speaker", "start", "text", "Sentiment", "Team function"])
    (tmp_path / "teamlens.toml").write_text('[reading]\nopted_out = ["Finn Okoro"]')
    with zipfile.ZipFile(tmp_path / "coded.zip", "w") as archive:
        archive.writestr("talk.csv", table.assign(team="Red", meeting="one").to_csv(index=False))
    result = compare(tmp_path)
    assert labels(result, "human")[["line", "label"]].to_numpy().tolist() == [
        [1, "negative"],
        [2, "neutral"],
        [4, "positive"],
    ]
    assert labels(result, "human", "team_function")["label"].tolist() == ["no", "yes", "yes"]
    assert any("1 cell under sentiment left out, such as 'mixed'" in caution for caution in result.cautions)


def test_rows_that_cannot_be_told_apart_give_no_label(tmp_path):
    times = [f"2026-09-{day} 10:00:0{n}" for day in (14, 21, 28) for n in (1, 2, 3)]
    texts = [text for day in "abc" for text in ("yeah", f"The frame is part {day}.", f"We need wheel {day}.")]
    table = pd.DataFrame({"team": "Red", "speaker": "Ada Quill", "start": times, "text": texts})
    result = compare(write(tmp_path, table.assign(sentiment=["positive"] * 3 + ["negative"] * 6)))
    assert labels(result, "human")["label"].tolist() == ["positive"] * 3 + ["negative"] * 4
    assert any("2 lines left unlabelled" in caution for caution in result.cautions)


def test_two_llms_are_compared_and_one_that_fails_is_reported(course, server):
    with serve(lambda _: error(404)) as broken:
        llms = [part for name in ("a", "b", "gone") for part in ("--llm", f"vllm:{name}")]
        urls = [part for url in (server.url, server.url, broken.url) for part in ("--base-url", url)]
        done = command(course, *llms, *urls, "--sample", 9)
    assert done.exit_code == 1
    assert "vllm:gone did not finish" in done.stderr
    assert "vllm:gone labelled 0 of 9 lines" in done.stdout
    assert re.search(r"sentiment +vllm:a +9 +3 +0\.50", done.stdout)
    assert "Incomplete" in (course / "reports/compare/index.html").read_text(encoding="utf-8")
    assert figure(rescore(course), "sentiment", "vllm:a", "vllm:b", "kappa")["value"] == 1


def test_a_spent_budget_keeps_the_answers_and_the_next_run_goes_on(course, server):
    stopped = compare(course, LLM, base_urls=server.url, windows=0, budget=3200)
    assert "budget" in stopped.failures[0]
    assert 0 < len(labels(stopped, LLM)) < 72
    finished = compare(course, LLM, base_urls=server.url, windows=0)
    assert not finished.failures
    assert len(labels(finished, LLM)) == 72
    assert len(server.requests) == 9


def test_an_unusable_reply_is_missing_and_a_long_passage_is_split(tmp_path):
    def script(request):
        asked = request["response_format"]["json_schema"]["schema"]["required"]
        if len(asked) > 5:
            return error(400, "maximum context length")
        return completion('{"line11": {"sentiment": "glad"}}') if "line11" in asked else by_the_words(request)

    with serve(script) as server:
        result = compare(write(tmp_path, coded(["Red"], 20)), LLM, base_urls=server.url, windows=0)
    assert labels(result, LLM)["line"].tolist() == [*range(1, 11), *range(16, 21)]
    assert result.manifest.llms[0].unusable == {"the reply was not in the form asked for": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--llm", LLM, "--llm", LLM], "named twice"),
        (["--llm", LLM, "--base-url", "default", "--base-url", "default"], "one for each"),
        (["--llm", "nonsense"], "PROVIDER:MODEL"),
        (["--repeats", 0], "--repeats cannot be 0"),
        (["--temperature", 0], "Name one with --llm"),
        (["--llm", LLM, "--temperature", 3], "--temperature cannot be 3"),
        (["--llm", LLM, "--prompt", "site/index.html"], "never shows the lines"),
        (["--codebook", "mine"], "There is no codebook mine"),
        (["--sample", -1], "--sample cannot be -1"),
        (["--rescore"], "no saved comparison"),
        (["--rescore", "--seed", 1], "keeps the saved run's"),
        (["-o", "."], "holds the course's own files"),
        (["-o", "talk.csv"], "is a file"),
        (["-o", "site"], "index.html that is no part"),
    ],
)
def test_bad_options_are_refused_before_any_work(course, arguments, message, monkeypatch):
    monkeypatch.chdir(course)
    (course / "site").mkdir()
    (course / "site/index.html").write_text("mine")
    with pytest.raises(TeamLensError, match=message):
        command(course, *arguments)
    assert not (course / ".teamlens").exists()


def test_a_course_in_another_language_is_refused(tmp_path):
    with pytest.raises(TeamLensError, match="nothing to compare"):
        compare(write(tmp_path, coded(["Red"]).assign(text="Creo que esto es una buena idea para el motor")))
