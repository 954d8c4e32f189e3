import pandas as pd

from lab.guard import Thresholds, audit
from tests.logs import anchor_log
from widgets import Auditor

STEP = anchor_log(2001, lambda time, gold, _: gold + 0.4 * (time > 5))


def upload(auditor, log):
    content = log.to_csv(index=False).encode()
    auditor.upload.set_state(
        {"value": [{"name": "log.csv", "content": memoryview(content), "type": "", "size": 0, "last_modified": 0}]}
    )


def test_a_slider_gives_the_audit_at_its_threshold():
    auditor = Auditor(STEP)
    for limit, tripped in ((0.2, True), (0.9, False)):
        auditor.controls["erosion"].value = limit
        pd.testing.assert_frame_equal(auditor.report.rounds, audit(STEP, Thresholds(erosion=limit)).rounds)
        assert auditor.report.tripped == ("Tripped" in auditor.verdict.value) == tripped


def test_an_upload_with_other_columns_drops_the_old_result_until_they_are_picked(tmp_path):
    auditor = Auditor(anchor_log(2002))
    upload(auditor, STEP.rename(columns={"round": "<b>step"}))
    assert auditor.report is None
    assert "&lt;b&gt;step" in auditor.error.value
    assert "<b>step" in auditor.controls["round"].options
    auditor.controls["round"].value = "<b>step"
    assert (auditor.error.value, auditor.report.verdict) == ("", audit(STEP).verdict)

    first, second = auditor.save(tmp_path / "audit"), auditor.save(tmp_path / "audit")
    assert first != second
    assert pd.read_csv(second / "rounds.csv")["level"].tolist() == auditor.report.rounds["level"].tolist()
