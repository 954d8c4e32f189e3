import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from lab.cli import HEADLESS
from lab.drift import Bias, Pool, Simulation, run
from lab.drift.presets import LOOPS
from lab.guard import Thresholds
from widgets import Explorer
from widgets.explorer import PICTURES


def bonus(items):
    return items["clarity"]


def assert_code_repeats(explorer):
    names = {"bonus": bonus}
    exec(explorer.code, names)
    for shown in explorer.runs:
        assert_frame_equal(names[shown.arm].rounds, shown.rounds)


@pytest.mark.parametrize(
    ("control", "value"),
    [
        *{"pressure": 2.0, "self_training": 0.8, "anchors": 12, "seed": 5, "validator": "pairwise"}.items(),
        *{"bias": "position", "strength": 1.0, "start": 7, "yellow": 0.3, "orange": 1.4, "red": 1.0}.items(),
        *{"adr": 0.02, "erosion": 0.2, "safety": 0.6}.items(),
    ],
)
def test_a_control_redraws_the_chart_and_the_copied_code_follows(control, value):
    explorer = Explorer()
    before = explorer.chart.tables
    explorer.controls[control].value = value
    assert explorer.error.value == ""
    assert explorer.chart.tables != before
    assert_code_repeats(explorer)


@pytest.mark.parametrize("preset", LOOPS)
def test_the_picker_loads_each_preset_whole(preset):
    explorer = Explorer(Simulation(pressure=2, biases=[Bias("noise", 1, 3)]), picture="stability")
    explorer.controls["preset"].value = preset
    assert explorer.error.value == ""
    assert_frame_equal(explorer.runs[1].rounds, run(LOOPS[preset]).rounds)
    assert_code_repeats(explorer)


def test_a_pool_keeps_its_judges_under_the_sliders_and_closes_the_map():
    own = Pool("llmbar", "GPT-4", swap_to="PaLM2", swap_round=5, self_training=0)
    explorer = Explorer(own, seed=2000)
    explorer.controls["preset"].value = "healthy"
    explorer.picture.value = "stability"
    explorer.controls["preset"].value = "your settings"
    explorer.controls["self_training"].value = 0.5
    assert (explorer.picture.value, explorer.error.value) == ("parasitism", "")
    assert "Pool(dataset='llmbar', judge='GPT-4', swap_to='PaLM2', swap_round=5, self_training=0.5)" in explorer.code
    assert_code_repeats(explorer)


def test_your_own_settings_are_not_clipped_or_dropped():
    own = Simulation(pressure=7.5, noise=0.4, biases=[Bias(bonus), Bias("length", -3, 25), Bias("noise", 0.1)])
    explorer = Explorer(own, seed=12345, anchors=150, rounds=30, thresholds=Thresholds(red=9, alpha=0.01))
    before = explorer.runs[1].rounds
    explorer.picture.value = "collapse"
    assert_frame_equal(explorer.runs[1].rounds, before)
    assert_code_repeats(explorer)


def test_each_picture_differs_and_the_map_follows_its_axes():
    explorer, layouts = Explorer(), set()
    for picture in PICTURES:
        explorer.picture.value = picture
        layouts.add(str(explorer.detail.spec))
    explorer.axes[1].value = "optimism"
    assert len(layouts) == 4
    assert "optimism" in str(explorer.detail.spec) and len(explorer.detail.tables["cells"]) == 36


def test_an_error_in_a_callback_is_shown_as_text_until_it_is_fixed():
    def fussy(items):
        if len(items) == 77:
            raise RuntimeError("<img src=x>")
        return 0.0

    explorer = Explorer(Simulation(biases=[Bias(fussy)]))
    before = explorer.chart.tables, explorer.code
    explorer.controls["anchors"].value = 77
    assert "RuntimeError: &lt;img src=x&gt;" in explorer.error.value
    assert (explorer.chart.tables, explorer.code) == before
    explorer.controls["anchors"].value = 78
    assert explorer.error.value == ""


def test_without_a_browser_a_callback_s_error_is_raised(monkeypatch):
    monkeypatch.setenv(HEADLESS, "1")
    with pytest.raises(ValueError, match="simulated loop"):
        Explorer("code_pool").picture.value = "stability"


def test_a_threshold_pushes_its_neighbours_along():
    explorer = Explorer()
    explorer.controls["yellow"].value, explorer.controls["safety"].value = 1.2, 0.3
    assert explorer.runs[1].thresholds == Thresholds(yellow=1.2, orange=1.2, erosion=0.3, safety=0.3)


def test_saving_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "driftlab-runs.csv").write_text("mine")
    explorer = Explorer()
    explorer.save_button.click()
    assert (tmp_path / "driftlab-runs.csv").read_text() == "mine"
    assert_frame_equal(pd.read_csv(tmp_path / "driftlab-runs-2.csv"), explorer.table, check_dtype=False)


@pytest.mark.parametrize("bad", [{"preset": "erosion"}, {"picture": "map"}, {"rounds": 0}, {"seed": -1}])
def test_a_bad_argument_raises_at_once(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Explorer(**bad)
