from teamlens.output.files import partial_prefix
from teamlens.store import Store


def test_what_a_killed_write_left_goes_with_its_report_and_nothing_else_does(tmp_path):
    (folder := tmp_path / "reports").mkdir()
    report, own = folder / "Team [1].html", folder / "mine.html"
    left, others = (folder / f"{partial_prefix(path)}0a1b2c3d" for path in (report, own))
    for path in (report, own, left, others):
        path.touch()
    with Store(tmp_path, create=True) as store:
        store.generated.note(report)
        assert store.generated.withdraw_reports() == 1
    assert set(folder.iterdir()) == {own, others}
