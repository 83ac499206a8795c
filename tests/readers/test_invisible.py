from teamlens.readers import read_transcript


def test_a_soft_hyphen_splits_no_word_or_name(tmp_path):
    path = tmp_path / "week1.csv"
    path.write_text("speaker,text\nAda,It doesn'\u00adt fit\nBram,Ask Oye\u00adlaran\n", encoding="utf-8")
    assert read_transcript(path)["text"].tolist() == ["It doesn't fit", "Ask Oyelaran"]
