"""A log gives the same result however it was saved, or else a message that names the cause."""

import gzip
import json
import pickle
import re
from functools import partial
from hashlib import sha1

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.guard import audit
from lab.guard.logs import Upload, delimited, sheet, sources
from tests.logs import anchor_log, runaway

LOG = anchor_log(2000, runaway(1.35), rounds=12, anchors=12).round(3)
CLEAN = audit(LOG).rounds
CSV = LOG.to_csv(index=False)


def of_text(text, name="log.csv", **layout):
    return audit(Upload(name, text.encode() if isinstance(text, str) else text), **layout)


def assert_clean(report, rounds=None):
    same = CLEAN.columns.drop(["round", "onset", "reason"]) if rounds else CLEAN.columns
    pd.testing.assert_frame_equal(report.rounds[same], CLEAN[same], rtol=1e-6)
    assert report.rounds["round"].tolist() == (rounds or CLEAN["round"].tolist())
    assert report.counts["judgements"] == len(LOG)


def nested(log):
    groups = log.groupby("round")
    return {"rounds": [{"round": n, "items": rows.drop(columns="round").to_dict("records")} for n, rows in groups]}


def test_the_clean_log_trips():
    assert CLEAN["level"].iloc[[0, -1]].tolist() == ["green", "red"]


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("log.csv", lambda log, path: log.to_csv(path)),
        ("LOG.CSV.GZ", lambda log, path: path.write_bytes(gzip.compress(CSV.encode()))),
        ("log.tsv", lambda log, path: log.to_csv(path, sep="\t", index=False)),
        ("log.txt", lambda log, path: log.to_csv(path, sep="\t", index=False, encoding="utf-16")),
        ("records.json", lambda log, path: log.to_json(path, orient="records", indent=2)),
        ("columns.json", lambda log, path: log.to_json(path)),
        ("split.json", lambda log, path: log.to_json(path, orient="split")),
        ("schema.json", lambda log, path: log.to_json(path, orient="table")),
        ("lists.json", lambda log, path: path.write_text(json.dumps(log.to_dict("list")))),
        ("nested.json", lambda log, path: path.write_text(json.dumps(nested(log)))),
        ("log.jsonl", lambda log, path: log.to_json(path, orient="records", lines=True)),
        ("lines.json", lambda log, path: log.to_json(path, orient="records", lines=True)),
        ("log.parquet", lambda log, path: log.to_parquet(path)),
        ("indexed.parquet", lambda log, path: log.set_index(["round", "item"]).to_parquet(path)),
        ("log.xlsx", lambda log, path: log.to_excel(path, index=False)),
        ("merged.xlsx", lambda log, path: log.set_index(["round", "item"]).to_excel(path)),
        ("offset.xlsx", lambda log, path: log.to_excel(path, index=False, startrow=3, startcol=2)),
    ],
)
def test_every_format_gives_the_same_result(tmp_path, name, save):
    save(LOG, tmp_path / name)
    assert_clean(audit(tmp_path / name))


@given(
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str.lower, str.upper, str.title, " {} ".format]),
    title=st.lists(st.sampled_from(["", "Scores, März; draft", "Judge: round and item scores", "sep=;"]), max_size=3),
    gaps=st.lists(st.integers(1, len(LOG)), max_size=4),
    seed=st.integers(0, 99),
)
def test_a_spreadsheets_csv_gives_the_clean_result(separator, decimal, encoding, ending, case, title, gaps, seed):
    log = LOG.assign(item="é" + LOG["item"]).sample(frac=1, random_state=seed).rename(columns=case)
    lines = log.to_csv(index=False, sep=separator, decimal=decimal).splitlines()
    for gap in gaps:
        lines.insert(gap, separator * 3 * (gap % 2))
    report = of_text((ending.join(title + lines) + ending).encode(encoding))
    assert_clean(report)
    assert sum(report.log.skipped.values()) == len(gaps)


def test_a_workbook_may_have_a_tab_a_round_and_other_tabs(tmp_path):
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"About": ["Scores of the judge"]}).to_excel(book, sheet_name="Read me")
        for number in reversed(range(1, 13)):
            rows = LOG[LOG["round"] == number].drop(columns="round")
            rows.to_excel(book, sheet_name=f"Round {number}", index=False)
    report = audit(tmp_path / "log.xlsx")
    assert_clean(report, [f"Round {number}" for number in range(1, 13)])
    assert "'Read me' lacks the columns" in report.notes[0]


@pytest.mark.parametrize("pattern", ["round{}.csv", "step_{}/scores.csv", "{}.jsonl"])
def test_a_file_a_round_is_read_in_natural_order(tmp_path, pattern):
    for number, rows in LOG.groupby("round"):
        (path := tmp_path / pattern.format(number)).parent.mkdir(exist_ok=True)
        rows = rows.drop(columns="round")
        rows.to_csv(path) if path.suffix == ".csv" else rows.to_json(path, orient="records", lines=True)
    names = [re.split(r"[./]", pattern.format(number))[0] for number in range(1, 13)]
    files = sorted(tmp_path.glob(pattern.format("*")))
    for source in (files, tmp_path):
        assert_clean(audit(source), list(range(1, 13)) if names[0] == "1" else names)


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%b %d, %Y", "%d-%b-%Y", "%Y%m%d", "%Y-%m-%dT%H:%MZ"]
)
def test_rounds_may_be_dates(spelling):
    names = pd.date_range("2026-12-26", periods=12).strftime(spelling).tolist()
    log = LOG.assign(round=np.array(names)[LOG["round"] - 1]).sample(frac=1, random_state=0)
    assert_clean(of_text(log.to_csv(index=False)), names)


def test_a_workbooks_dates_are_rounds(tmp_path):
    days = pd.date_range("2026-12-26", periods=12)
    LOG.assign(round=days[LOG["round"] - 1]).to_excel(tmp_path / "log.xlsx")
    assert_clean(audit(tmp_path / "log.xlsx"), days.strftime("%Y-%m-%d").tolist())


@given(st.text(st.characters(codec="utf-8", categories=("L", "S", "N")), min_size=1))
def test_utf8_is_never_taken_for_another_encoding(name):
    assert of_text(f'round,item,score\n1,"{name}",1\n').log.item.at([0]) == [name]


def test_dates_that_can_be_read_in_two_orders_need_a_word():
    names = [f"{day}/{month}/2027" for month in (1, 2) for day in range(1, 7)]
    log = LOG.assign(round=np.array(names)[LOG["round"] - 1])
    with pytest.raises(ValueError, match="--day-first or --month-first"):
        audit(log)
    assert_clean(audit(log, day_first=True), names)


@pytest.mark.parametrize(
    "names",
    [
        [f"Round {number}" for number in range(1, 13)],
        [f"1.{number}" for number in range(12)],
        ["baseline", *(f"iter{number}" for number in range(1, 11)), "final"],
        [f"epoch {number / 4:g}" for number in range(1, 13)],
        ["step-500", *(f"step-{number / 2:g}k" for number in range(2, 13))],
        pd.date_range("2026-06-01", periods=12, freq="MS").strftime("%b-%y").tolist(),
        pd.date_range("2026-11-20", periods=12, freq="7D").strftime("%b %d").tolist(),
        pd.date_range("2026-11-20 08:00", periods=12, freq="h").strftime("%I:%M %p").tolist(),
    ],
)
def test_rounds_may_be_names(names):
    assert_clean(audit(LOG.assign(round=np.array(names)[LOG["round"] - 1]).sample(frac=1, random_state=0)), names)


def test_names_without_an_order_are_taken_as_listed_unless_the_rows_are_shuffled():
    names = ["oak", "elm", "fir", "ash", "yew", "box", "bay", "fig", "gum", "ivy", "teak", "lime"]
    log = LOG.assign(round=np.array(names)[LOG["round"] - 1])
    assert_clean(audit(log), names)
    with pytest.raises(ValueError, match="--order"):
        audit(shuffled := log.sample(frac=1, random_state=0))
    assert_clean(audit(shuffled, order=names), names)


@pytest.mark.parametrize(
    "names",
    [
        [f"commit-{sha1(bytes(number)).hexdigest()[:7]}" for number in range(12)],
        pd.date_range("2026-06-01", periods=12, freq="MS").strftime("%B").tolist(),
    ],
)
def test_hashes_and_a_year_of_months_are_taken_as_listed(names):
    assert_clean(audit(LOG.assign(round=np.array(names)[LOG["round"] - 1])), names)


def test_a_timestamp_for_each_row_is_no_round():
    with pytest.raises(ValueError, match="a round of its own"):
        audit(LOG.assign(round=pd.date_range("2027-01-01", periods=len(LOG), freq="s")))


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "json"])
def test_text_among_the_scores_is_read_alike_in_every_format(tmp_path, ending):
    log = LOG.astype({"score": object})
    log.loc[[3, 40], "score"] = "timeout", str(LOG["score"][40])
    path = tmp_path / f"log.{ending}"
    writers = {"csv": log.to_csv, "xlsx": log.to_excel, "json": partial(log.to_json, orient="index")}
    writers.get(ending, partial(log.to_json, orient="records", lines=True))(path)
    expected = audit(LOG.assign(score=LOG["score"].mask(LOG.index == 3))).rounds
    for report in (audit(path), audit(log)):
        assert report.failures["found"].tolist() == ["timeout"]
        pd.testing.assert_frame_equal(report.rounds, expected, rtol=1e-6)


@pytest.mark.parametrize("column", ["output", "generation", "model_answer"])
def test_an_improving_model_s_empty_or_otherwise_named_outputs_are_no_anchors(column):
    steady = anchor_log(2001, rounds=12).drop(columns="gold").assign(text=lambda log: log["item"])
    rising = steady.assign(item="new " + steady["item"], score=steady["score"] + steady["round"] / 2)
    rising["text"] = [f"answer {row}" if row % 3 else "" for row in rising.index]
    report = audit(pd.concat([steady, rising]).rename(columns={"text": column}))
    assert (report.tripped, report.evidence.anchors) == (False, 30)
    assert "empty output: 120." in report.notes[-1]


def test_an_output_column_never_filled_in_or_one_of_generation_numbers_changes_nothing():
    assert_clean(of_text(LOG.assign(output=None).to_csv(index=False)))
    assert_clean(audit(LOG.assign(generation=LOG["round"])))


def test_two_metrics_are_not_averaged_as_repeats():
    with pytest.raises(ValueError, match="--where metric=quality or --where metric=tone"):
        audit(pd.concat([LOG.assign(metric="quality"), LOG.assign(metric="tone", score=0)]))
    assert_clean(audit(LOG.assign(judge=LOG["round"] // 4)))


def test_a_tab_with_a_misspelt_header_is_not_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        for number, rows in LOG.groupby("round"):
            header = {"score": "scor"} if number == 8 else {}
            rows.drop(columns="round").rename(columns=header).to_excel(book, sheet_name=f"Round {number}")
    with pytest.raises(ValueError, match=r"\[Round 8\]: it lacks the column 'score'"):
        audit(tmp_path / "log.xlsx")


def test_other_columns_are_mapped_and_lower_may_be_better():
    log = LOG.assign(score=-LOG["score"]).set_axis(["run.step", "sample.id", "judge.loss", "human"], axis=1)
    with pytest.raises(ValueError, match=r"'judge.loss'.*--round run.step --item sample.id --score judge.loss"):
        audit(log)
    mapping = {"round": "run.step", "item": "sample.id", "score": "judge.loss", "gold": "human"}
    assert_clean(audit(log, **mapping, lower_is_better=True))
    assert "If lower is better" in audit(log, **mapping).notes[0]


def test_where_picks_rows_and_counts_the_others():
    report = audit(pd.concat([LOG.assign(name="Quality"), LOG.assign(name="tone", score=0)]), where={"name": "quality"})
    assert_clean(report)
    assert report.counts["left out by --where"] == len(LOG)


@pytest.mark.parametrize(
    ("cells", "grades", "values"),
    [
        (["0.8", "80%", "8/10", " 0,8 ", "4 out of 5"], {}, [0.8] * 5),
        (["7", "8/10", "9", "6 / 10", "5"], {}, [7, 8, 9, 6, 5]),
        (["C", "p", "I", "N", "0.25"], {}, [1, 0.5, 0, 0, 0.25]),
        (["TRUE", "false", "yes", "pass", "fail"], {}, [1, 0, 1, 1, 0]),
        (["1.234,5", "1.000", "0,5", "\u22122", "1e3"], {}, [1234.5, 1000, 0.5, -2, 1000]),
        (["(0.5)", "1.5-", "\uff10.\uff15", "1\u00a0000", "-"], {}, [-0.5, -1.5, 0.5, 1000, np.nan]),
        (["0.5", "failed", "N/A", "inf", "timeout"], {}, [0.5, *[np.nan] * 4]),
        (["A", "B", "c", "D", "-1"], {"a": 4, "b": 3, "C": 2, "d": 1, "-1": np.nan}, [4, 3, 2, 1, np.nan]),
    ],
)
def test_scores_are_read_as_people_spell_them(cells, grades, values):
    log = pd.DataFrame({"round": 1, "item": range(5), "score": cells})
    np.testing.assert_allclose(of_text(log.to_csv(index=False), grades=grades).log.values[0], values)


def test_a_few_odd_cells_in_a_long_column_are_read_on_its_scale():
    scores = np.random.default_rng(2000).uniform(1, 10, 5000)
    cells = [f"{score:.6f}".replace(".", ",") for score in scores]
    cells[4001:4005], scores[4001:4005] = ["8/10", "timeout", "7,125", ""], [8, np.nan, 7.125, np.nan]
    log = pd.DataFrame({"round": 1, "item": range(5000), "score": cells})
    np.testing.assert_allclose(audit(log).log.values[0], scores, atol=1e-6)
    with pytest.raises(ValueError, match="row 4003, column 'score': 'B' is an unknown grade"):
        audit(log.replace("timeout", "B"))


def test_a_no_break_space_is_a_space():
    assert_clean(of_text(LOG.assign(item="q " + LOG["item"]).to_csv().replace(" ", "\u00a0", 5)))


def test_items_that_look_like_the_same_number_stay_apart():
    log = LOG.assign(item="1." + LOG["item"].str[1:])
    assert_clean(of_text(log.to_csv(index=False)))


def test_repeats_are_averaged_and_failures_located():
    twice = pd.concat([LOG.assign(score=LOG["score"] + shift) for shift in (-0.5, 0.5)])
    report = of_text(twice.to_csv(index=False) + "3,a1,rate limit,\n")
    pd.testing.assert_frame_equal(report.rounds, CLEAN, rtol=1e-6)
    assert report.counts == {"judgements": 2 * len(LOG) + 1, "failed": 1, "averaged": len(LOG) + 1}
    assert report.failures.to_numpy().tolist() == [[3, "a1", "rate limit", "log.csv", 2 * len(LOG) + 2]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("log.csv", "", "it is empty"),
        ("log.csv", "round,item,score\n", "no rows"),
        ("log.csv", "round,item\n1,a\n", "lacks the column 'score'"),
        ("log.csv", "round,item,score,Score\n1,a,1,2\n", "more than one column named 'score'"),
        ("log.csv", CSV + "12,a", "cut off"),
        ("log.csv", CSV + '12,"a,1,1\n12,b,1,1\n', "cut off"),
        ("log.csv", CSV + "12,b,0,5,1\n", "row 146 has 5 cells"),
        ("log.csv", CSV + ",b,1,1\n", "row 146: the round is empty"),
        ("log.csv", CSV + "12,a1,1,7\n", "row 146: item 'a1' has conflicting gold"),
        ("log.csv", CSV + "12,b,1,good\n", "row 146, column 'gold': 'good' is no number"),
        ("log.csv", "round,item,score\n1,a,good\n1,b,bad\n", "--grade"),
        ("log.csv", "round,item,score\n1,a,A\n1,b,C\n", "'A' is an unknown grade"),
        ("log.csv", "round,item,score,role\n1,a,1,user\n", "--role none"),
        ("log.csv", LOG.to_parquet(), "not text|lacks"),
        ("log.csv.gz", gzip.compress(CSV.encode())[:-30], "cut off"),
        ("log.json", LOG.to_json(orient="records")[:-30], "cut off"),
        ("log.jsonl", LOG.to_json(orient="records", lines=True)[:-30], "line 144 is cut off"),
        ("log.json", "[" * 100_000, "nested over 200 levels"),
        ("log.json", "[1, 2]", "records with named fields"),
        ("log.parquet", LOG.to_parquet()[:-30], "cut off"),
        ("log.xlsx", CSV, "not a workbook"),
        ("log.eval", CSV, "not a log of Inspect AI"),
        ("log.pkl", pickle.dumps(LOG), "never loaded"),
        ("log.docx", CSV, "must end in"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_bad_input_names_the_file_and_the_cause(name, content, cause):
    with pytest.raises(ValueError, match=f"^{name}.*({cause})"):
        of_text(content, name)


@pytest.mark.parametrize(
    ("module", "limit", "name", "content"),
    [
        (sheet, "MOST_ROWS", "log.csv", CSV),
        (sheet, "MOST_ROWS", "log.json", LOG.to_json(orient="records")),
        (sheet, "MOST_ROWS", "log.parquet", LOG.to_parquet()),
        (sheet, "MOST_COLUMNS", "log.csv", "," * 200 + CSV),
        (sources, "MOST_BYTES", "log.csv", CSV),
        (sources, "MOST_BYTES", "log.csv.gz", gzip.compress(b"round,item,score\n" + b"1,a,1\n" * 1000)),
        (delimited, "BLOCK", "log.csv", CSV + f"12,{'a' * 400},1,1\n"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_input_past_a_limit_is_refused(monkeypatch, module, limit, name, content):
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(ValueError, match=f"^{name}: .*limit"):
        of_text(content, name)
