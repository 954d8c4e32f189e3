import csv
import json
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from lab.cli import app
from lab.guard import audit
from tests.logs import anchor_log, runaway

MARKUP = "</td><script>alert(1)</script><img src=x onerror=alert(2)>{{7*7}}\x1b[2J"
FORMULA = '=HYPERLINK("x")'


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    anchor_log(2001).to_csv("steady.csv", index=False)
    anchor_log(2001, runaway(1.35), rounds=14).to_csv("runaway.csv", index=False)


def run(*arguments):
    return CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False)


def result(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_the_exit_status_is_a_gate(driftlab):
    steady, tripped, missing = (driftlab("audit", f"{name}.csv") for name in ("steady", "runaway", "missing"))
    assert (steady.returncode, tripped.returncode, missing.returncode) == (0, 1, 2)
    assert steady.stdout.startswith("No trip in 20 rounds")
    assert re.match(r"Tripped in round \d+ .*anchor erosion", tripped.stdout)
    assert re.search(r"^14 +red +1\.3\d \(", tripped.stdout, re.MULTILINE)
    assert (missing.stdout, missing.stderr.count("\n")) == ("", 1)
    assert "missing.csv" in missing.stderr


def test_json_has_the_rounds_of_the_python_call():
    rounds, expected = result("runaway.csv")["rounds"], audit("runaway.csv").rounds
    assert [row["level"] for row in rounds] == expected["level"].tolist()
    assert (rounds[0]["cdg"], rounds[-1]["cdg"]) == (None, expected["cdg"].iloc[-1])


def test_latest_forgives_a_judge_that_has_recovered():
    spell = anchor_log(2001, lambda time, gold, _: gold + 2.0 * ((time > 5) & (time < 9)), rounds=30)
    spell.to_csv("spell.csv")
    assert (run("spell.csv").exit_code, run("spell.csv", "--latest").exit_code) == (1, 0)


def test_thresholds_can_be_moved():
    anchor_log(2001, lambda time, gold, _: gold + 0.4 * (time > 5)).to_csv("step.csv")
    assert [run("step.csv", "--threshold", f"erosion={limit}").exit_code for limit in (0.2, 0.9)] == [1, 0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--threshold", "erosoin=1"], "erosion"),
        (["--threshold", "erosion"], "NAME=VALUE"),
        (["--grade", "A=best"], "needs a number"),
        (["--score", "points"], "steady.csv: it lacks the column 'points'"),
        (["--where", "round=1"], "one round only"),
        (["--report", "steady.csv"], "would be overwritten"),
    ],
)
def test_a_bad_option_is_exit_2_and_one_message(options, cause):
    done = run("steady.csv", *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_plain_audit_loads_no_heavy_library():
    code = "import sys, lab.cli; lab.cli.app(['audit', 'steady.csv'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pandas" in loaded
    assert not {"torch", "altair", "scipy.stats", "ipywidgets"} & set(loaded)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_a_logs_text_stays_text_in_the_page_the_tables_and_the_terminal(tmp_path):
    log = anchor_log(2001, runaway(1.35), rounds=14, anchors=15).astype({"score": object})
    log["item"] = log["item"].replace({"a0": MARKUP, "a1": FORMULA})
    log["round"] = MARKUP + log["round"].astype(str)
    log.loc[40, "score"] = MARKUP
    log.to_csv("log.csv")
    done = run("log.csv", "--report", "out/report.html", "--tables", "out")
    page = Page(tmp_path / "out/report.html")
    assert "svg" in page.tags
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not page.attributes & {"src", "href", "xlink:href", "onerror"}
    for text in (MARKUP, FORMULA, "What to do next", "What this log cannot show", "1 failed"):
        assert text in page.text
    with (tmp_path / "out/moved.csv").open(encoding="utf-8-sig") as file:
        assert {"'" + FORMULA, MARKUP} <= {row["item"] for row in csv.DictReader(file)}
    assert "\x1b" not in done.stdout


def test_a_page_is_replaced_until_it_has_been_edited(tmp_path):
    page = tmp_path / "report.html"
    assert [run(log, "--report", page).exit_code for log in ("steady.csv", "runaway.csv")] == [0, 1]
    page.write_text(edited := page.read_text().replace("Tripped", "We tripped"))
    assert run("steady.csv", "--report", page).exit_code == 2
    assert "We tripped" in edited == page.read_text()


@pytest.mark.parametrize(
    ("name", "failed"),
    [
        ("steady.csv", 0),
        ("judge-outage.csv", 22),
        ("not-a-number.jsonl", 3),
        ("letter-grades.csv", 0),
        ("repeats.csv", 0),
    ],
)
def test_sample_logs_that_must_not_trip(shared, name, failed):
    found = result(shared(f"logs/{name}"))
    assert (found["tripped"], found["failed"]) == (False, failed)
    if name == "judge-outage.csv":
        assert [row["level"] for row in found["rounds"] if row["round"] == 7] == ["yellow"]


def test_sample_logs_of_a_runaway_judge(shared):
    def readings(name, *options):
        rounds = result(shared(f"logs/{name}"), *options)["rounds"]
        return [row["level"] for row in rounds], rounds[-1]["mode"], pytest.approx(rounds[-1]["cdg"], rel=0.01)

    levels, mode, gain = clean = readings("runaway.csv")
    assert (levels[-1], mode, gain.expected) == ("red", "anchor_erosion", pytest.approx(1.35, rel=0.15))
    assert readings("score-spellings.csv") == (*clean[:2], gain.expected)
    hint = re.search(r"such as: (.*)\. With", run(shared("logs/dotted-columns.csv")).stderr)[1]
    assert readings("dotted-columns.csv", *hint.split()) == (*clean[:2], gain.expected)


def test_a_sample_log_of_fresh_items_only_says_what_to_log(shared):
    done = run(shared("logs/fresh-only.csv"))
    assert done.exit_code == 2
    assert "score the same" in done.stderr
