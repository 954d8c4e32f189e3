import pandas as pd
from playwright.sync_api import expect

from tests.logs import anchor_log
from widgets.browser import open_lab

SHAPES = """[...document.querySelectorAll(".vega-embed .role-mark path, .vega-embed .role-mark line")]
  .map((mark) => ["d", "fill", "transform", "y2"].map((name) => mark.getAttribute(name)).join()).sort()"""


def test_a_slider_redraws_the_first_notebook_s_chart_offline(browser_required):
    with open_lab() as lab:
        page = lab.page
        expect.set_options(timeout=120_000)
        expect(page).to_have_url(f"{page.url.split('/lab')[0]}/lab/tree/01_first_drift.ipynb")
        line, error = page.locator(".vega-embed .mark-line path").first, page.locator(".driftlab-error")
        before = line.get_attribute("d")

        page.locator(".driftlab-pressure .noUi-handle").press("ArrowRight")
        expect(line).not_to_have_attribute("d", before)
        expect(page.get_by_text("Simulation(pressure=1.1")).to_be_visible()
        page.locator(".driftlab-pressure .noUi-handle").press("ArrowLeft")
        expect(line).to_have_attribute("d", before)

        page.get_by_role("button", name="Save table").click()
        expect(page.get_by_text("Saved /")).to_be_visible()
        assert pd.read_csv(lab.folder / "driftlab-runs.csv")["arm"].value_counts().tolist() == [20, 20]
        page.get_by_role("button", name="Copy as code").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()

        page.get_by_role("button", name="stability map").click()
        expect(page.locator(".vega-embed").get_by_text("spectral radius")).to_be_visible()
        page.locator(".driftlab-bias select").select_option("position")
        expect(page.get_by_text("validator='pairwise'")).to_be_visible()
        page.locator(".driftlab-validator select").select_option("scalar")
        expect(error).to_contain_text("a position bias needs")
        assert lab.blocked == []


def test_the_workshop_runs_an_edited_design_and_plays_it(browser_required):
    with open_lab("from widgets import Workshop\nWorkshop('shelf', 'target-1')") as lab:
        page, picture = lab.page, lab.page.locator(".driftlab-scene")
        expect.set_options(timeout=120_000)
        expect(page.get_by_text("the crate fell")).to_be_visible()
        last = picture.get_attribute("src")
        page.locator(".driftlab-moment .noUi-handle").press("Home")
        expect(picture).not_to_have_attribute("src", last)
        page.locator(".driftlab-design textarea").fill("print('<b>bold</b>')\nbeam(1, 2)")
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_text("Line 2: ValueError: start must be a point").first).to_contain_text("<b>bold</b>")


def test_the_stepper_walks_through_a_repair(browser_required):
    code = "from lab.drift import run\nfrom widgets import RepairStepper\nRepairStepper(run('preference_parasitism'))"
    with open_lab(code) as lab:
        expect.set_options(timeout=120_000)
        test_bars = lab.page.locator('.vega-embed [aria-label^="model:"]')
        expect(lab.page.get_by_text("The data as the drifting judge kept it")).to_be_visible()
        expect(lab.page.locator(".vega-embed svg")).to_be_visible()
        expect(test_bars).to_have_count(0)
        lab.page.get_by_role("button", name="4 verify").click()
        expect(lab.page.get_by_text("the repair stands")).to_be_visible()
        expect(test_bars).to_have_count(2)
        assert lab.blocked == []


def test_a_chart_updated_in_place_equals_one_drawn_afresh(browser_required):
    with open_lab("from widgets import Explorer\nExplorer()") as lab:
        lab.page.locator(".vega-embed svg").nth(1).wait_for()
        for slider, key in [("self_training", "Home"), ("seed", "End"), ("self_training", "End"), ("red", "PageUp")]:
            lab.time_redraw(f".driftlab-{slider}", key)
        updated = lab.page.evaluate(SHAPES)
        lab.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        lab.page.reload()
        lab.page.locator(".vega-embed svg").nth(1).wait_for()
        assert len(updated) > 1200
        assert lab.page.evaluate(SHAPES) == updated


def test_the_auditor_takes_a_large_upload_and_follows_a_slider(browser_required, tmp_path):
    log = anchor_log(2001, lambda time, gold, _: gold + 0.4 * (time > 5)).rename(columns={"round": "step"})
    log.assign(note="x" * 20_000).to_csv(tmp_path / "log.csv")  # past the 10 MB that a server takes by default
    with open_lab("from widgets import Auditor\nAuditor()") as lab:
        page = lab.page
        expect.set_options(timeout=120_000)
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload log").click()
        chooser.value.set_files(tmp_path / "log.csv")
        expect(page.locator(".driftlab-error")).to_contain_text("lacks the column 'round'")
        page.locator(".driftlab-round input").fill("step")
        page.locator(".driftlab-round input").press("Enter")
        expect(page.locator(".verdict")).to_contain_text("No trip in 20 rounds")
        expect(page.locator(".vega-embed").get_by_text("Anchor distance", exact=True)).to_be_visible()
        page.locator(".driftlab-erosion .noUi-handle").press("PageDown")
        expect(page.locator(".verdict")).to_contain_text("Tripped")
        assert lab.blocked == []


def test_the_run_browser_follows_its_slider(browser_required):
    code = "from lab.adapt import adapt\nfrom widgets import RunBrowser\n"
    with open_lab(code + "RunBrowser(adapt('search', 'bridge', 'target-4', out='runs', attempts=6))") as lab:
        expect.set_options(timeout=120_000)
        expect(lab.page.locator('.vega-embed [aria-roledescription="point"]')).to_have_count(7)
        lab.page.locator(".driftlab-attempt .noUi-handle").press("End")
        expect(lab.page.get_by_text("Attempt 6 scores")).to_be_visible()
        expect(lab.page.locator(".driftlab-difference")).to_contain_text("+ span = tune(")
        assert lab.blocked == []


def test_the_judged_physics_loop_follows_its_sliders(browser_required):
    code = "from lab.adapt.judged import Evolution\nfrom widgets import JudgedPhysics\n"
    with open_lab(code + "JudgedPhysics(Evolution(rounds=8), seed=2000)") as lab:
        expect.set_options(timeout=120_000)
        finding = lab.page.locator(".vega-embed").get_by_text("world changed", exact=True)
        expect(finding).to_have_count(1)
        expect(lab.page.locator(".driftlab-scene")).to_be_visible()
        lab.page.locator(".driftlab-change .noUi-handle").press("End")
        expect(finding).to_have_count(0)
        assert lab.blocked == []


def test_the_search_stepper_follows_its_slider(browser_required):
    code = "from lab.optim import minimize\nfrom widgets import SearchStepper\n"
    with open_lab(code + "SearchStepper(minimize(sum, [0] * 50, 1, budget=4000, seed=2000, method='lcc'))") as lab:
        expect.set_options(timeout=120_000)
        picks = lab.page.locator('.vega-embed [aria-roledescription="circle"][aria-label^="step:"]')
        expect(picks).to_have_count(1)
        lab.page.locator(".driftlab-step .noUi-handle").press("End")
        expect(lab.page.get_by_text("Step 4 picks")).to_be_visible()
        expect(picks).to_have_count(4)
        assert lab.blocked == []
