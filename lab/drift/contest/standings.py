"""The comparison's tables. Arms share their seeds, so every interval is over paired differences."""

import pandas as pd

from lab.drift.comparison import mean_interval, share_interval

SIMPLE = ("frozen", "relabel")


def finals(matches: pd.DataFrame) -> pd.DataFrame:
    """Return the mean final true quality in points, with a row for each scenario and a column for each arm."""
    return 100 * matches.pivot_table("true", "scenario", "arm", sort=False)


def against(matches: pd.DataFrame, rivals: tuple[str, ...] = SIMPLE, arm: str = "guard") -> pd.DataFrame:
    """Return an arm's lead in points, in each scenario, over whichever of the rivals does best there."""
    rows = {}
    for scenario, runs in matches.groupby("scenario", sort=False):
        points = 100 * runs.pivot_table("true", "seed", "arm")
        best = points[list(rivals)].mean().idxmax()
        rows[scenario] = {"rival": best, **mean_interval("lead", points[arm] - points[best])}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("scenario")


def standings(matches: pd.DataFrame, arm: str = "guard") -> pd.DataFrame:
    """Return each arm's percentage of the oracle's quality over the grid, `arm`'s lead in percent, and its costs."""
    shares = 100 * matches["true"] / matches["scenario"].map(finals(matches)["oracle"] / 100)
    scores = matches.assign(share=shares).pivot_table("share", "seed", "arm", sort=False)
    rows = {
        name: mean_interval("score", scores[name])
        | mean_interval("lead", 100 * (scores[arm] - scores[name]) / scores[name].mean())
        for name in scores
    }
    costs = matches.groupby("arm")[["labels", "judgements"]].mean()
    return pd.DataFrame.from_dict(rows, orient="index").join(costs).rename_axis("arm")


def data_kept(matches: pd.DataFrame) -> pd.DataFrame:
    """Return the true quality of the last round's training data, in percent of the first round's."""
    means = matches.groupby(["scenario", "arm"], sort=False)[["first_kept", "kept"]].mean()
    return (100 * means["kept"] / means["first_kept"]).unstack(sort=False)


def alarm_standings(detections: pd.DataFrame) -> pd.DataFrame:
    """Return each detector's false alarms, its catches, and the share of the loss that came before its alarm."""
    rows = {
        name: {
            **share_interval("false_alarms", runs["tripped"][runs["stable"]]),
            "caught": runs["tripped"][runs["share"].notna()].mean(),
            **mean_interval("loss", runs.groupby("seed")["share"].mean()),
        }
        for name, runs in detections.groupby("detector", sort=False)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("detector")
