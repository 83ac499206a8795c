import numpy as np
import pandas as pd

import teamlens

TABLE = pd.DataFrame(
    {
        "Who": ["Ana", "Ben", "Ana"],
        "said": ["Thanks, that is great!", None, "I hate this awful part."],
        "sentiment": [1, 2, 3],
    },
    pd.Index(["c", "a", "c"], name="key"),
)


def test_score_keeps_the_callers_index_rows_and_columns():
    scored = teamlens.score(TABLE, columns={"text": "said"})
    pd.testing.assert_frame_equal(scored.iloc[:, :3], TABLE.rename(columns={"sentiment": "sentiment_given"}))
    assert scored["sentiment"].tolist() == ["positive", "", "negative"]
    assert scored["negotiation"].isna().tolist() == [False, True, False]


def test_embeddings_follow_the_rows_of_a_table_a_list_or_a_file(tmp_path):
    TABLE.to_csv(tmp_path / "talk.csv")
    embedded = teamlens.embed(TABLE)
    assert embedded.index.equals(TABLE.index)
    assert embedded.isna().all(axis=1).tolist() == [False, True, False]
    for source in (TABLE["said"].dropna().tolist(), str(tmp_path / "talk.csv")):
        np.testing.assert_allclose(teamlens.embed(source), embedded.dropna(), atol=1e-5)
