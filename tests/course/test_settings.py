import random

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import decode, load_settings


def test_utf_8_is_never_taken_for_windows_1252():
    names = ["Zoë", "Iñigo Muñoz", "Søren", "Hélène", "Nguyễn Thảo", "Åsa Öberg", "Çağrı", "李伟", "ë"]
    chooser = random.Random(0)
    for _ in range(300):
        text = "\n".join(f"{name},{name}" for name in chooser.choices(names, k=chooser.randint(1, 5)))
        assert decode(text.encode()) == text


def test_options_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "teamlens.toml").write_text('level = "both"\nroster = "r.csv"\n[agent]\ntimeout = 9\nattempts = 2\n')
    monkeypatch.setenv("TEAMLENS_AGENT__TIMEOUT", "5")
    monkeypatch.setenv("TEAMLENS_LEVEL", "individual")
    settings = load_settings(tmp_path, level="team", llm=None, agent={"token_budget": 100})
    assert (settings.level, settings.roster) == ("team", tmp_path / "r.csv")
    assert (settings.agent.timeout, settings.agent.attempts, settings.agent.token_budget) == (5, 2, 100)


@pytest.mark.parametrize(("text", "cause"), [("level = both", "not valid TOML"), ('level = "all"', "level: Input")])
def test_a_bad_settings_file_is_explained(tmp_path, text, cause):
    (tmp_path / "teamlens.toml").write_text(text)
    with pytest.raises(TeamLensError, match=cause):
        load_settings(tmp_path)


def test_settings_in_an_unknown_encoding_are_refused_and_not_taken_for_none(tmp_path):
    (tmp_path / "teamlens.toml").write_bytes('[reading]\nopted_out = ["山田　花子"]\n'.encode("shift_jis"))
    with pytest.raises(TeamLensError, match="Save it again as UTF-8"):
        load_settings(tmp_path)
