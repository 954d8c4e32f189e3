from lab import charts
from lab.drift import run
from widgets import Dials


def test_a_slider_starts_at_its_default_redraws_and_reports_errors():
    dials = Dials(lambda rounds=4: charts.belief(run("healthy", rounds=rounds)), rounds=(0, 9, 1))
    assert dials.sliders["rounds"].value == len(dials.chart.tables["run0"]) == 4
    for rounds in (6, 0):
        dials.sliders["rounds"].value = rounds
    assert len(dials.chart.tables["run0"]) == 6 and "rounds must be" in dials.error.value
