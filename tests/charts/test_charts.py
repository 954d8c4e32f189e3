import json

import numpy as np
import pandas as pd
import pytest
import vl_convert

from lab import charts
from lab.drift import (
    PRESETS,
    Pool,
    calibration_check,
    compare,
    exact_gain,
    outcomes,
    run,
    stability_map,
    threshold_curve,
)

RUNS = compare("anchor_erosion")
FIGURES = {
    "belief": (lambda: charts.belief(*RUNS), ["Unguarded", "Guarded", "believed", "true", "quality", "round"]),
    "dashboard": (lambda: charts.dashboard(*RUNS), ["gain (CDG)", "ADR", "DD", "PQD", "red level"]),
    "gain": (lambda: charts.gain(RUNS[0], exact_gain(RUNS[0])), ["exact", "gain (CDG)"]),
    "erosion": (lambda: charts.erosion(*RUNS), ["anchors, worst to best", "change in score"]),
    "collapse": (lambda: charts.collapse(run(Pool())), ["true quality of the anchors"]),
    "parasitism": (lambda: charts.parasitism(*compare("preference_parasitism")), ["mean length, standardised"]),
    "stability": (
        lambda: charts.stability(stability_map(PRESETS["healthy"], {"pressure": [0, 1], "self_training": [0, 1]})),
        ["pressure", "self_training", "1.00"],
    ),
    "quality": (lambda: charts.quality(RUNS[0]), ["audits", "believed"]),
    "calibration": (lambda: charts.calibration(calibration_check(RUNS[0])), ["Drifted", "Calibrated"]),
    "repair": (lambda: charts.repair(*RUNS[1].repairs.values()), ["replacement", "set aside", "Frozen test"]),
    "leads": (lambda: charts.leads(pd.DataFrame({"lead": 1, "lead_low": 0, "lead_high": 2}, ["a<b"])), ["a&lt;b"]),
    "endings": (lambda: charts.endings(outcomes({"<b>mine</b>": "healthy"}, range(2))), ["&lt;b&gt;mine"]),
    "tradeoff": (
        lambda: charts.tradeoff(threshold_curve("adr", [0.1, 1], healthy="healthy", drifting="healthy", seeds=[0, 1])),
        ["adr threshold", "False alarms against delay"],
    ),
}


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_is_strict_json_and_draws_its_labels(name):
    make, labels = FIGURES[name]
    picture = vl_convert.vegalite_to_svg(json.dumps(make().altair().to_dict(), allow_nan=False))
    assert [label for label in labels if label not in picture] == []
    assert "NaN" not in picture


def test_the_drawn_numbers_are_the_run_s():
    drawn = charts.dashboard(*RUNS).tables["run1"]
    assert [row["true"] for row in drawn] == pytest.approx(RUNS[1].rounds["true"].tolist(), abs=1e-4)
    assert drawn[0]["cdg"] is None
    best, scores = RUNS[0].anchors.quality.argmax(), RUNS[0].anchor_scores
    cell = charts.erosion(*RUNS).tables["run0"][-1]
    assert cell == {"round": 20, "anchor": 30, "change": pytest.approx(scores[-1, best] - scores[0, best], abs=0.01)}


def test_the_landscape_flattens_in_a_collapse():
    rows = charts.collapse(run("landscape_collapse", guarded=False)).tables["run0"]
    first, last = (np.ptp([row["score"] for row in rows if row["round"] == round]) for round in (1, 20))
    assert last < first / 4


def test_a_long_run_is_thinned_but_keeps_both_ends():
    result = run("healthy", rounds=700, anchors=200)
    rounds = [row["round"] for row in charts.belief(result).tables["run0"]]
    assert (len(rounds), rounds[0], rounds[-1]) == (500, 1, 700)
    assert len(charts.erosion(result).tables["run0"]) == 2500


def test_saving_writes_a_png(tmp_path):
    charts.belief(*RUNS).save(tmp_path / "belief.png")
    assert (tmp_path / "belief.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match=r"must end in \.png"):
        charts.belief(*RUNS).save(tmp_path / "belief.pdf")
