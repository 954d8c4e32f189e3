"""The comparison's tables. Arms share their seeds, so every interval is over paired differences."""

import pandas as pd

from lab.drift.comparison import mean_interval, share_interval

SIMPLE = ("frozen", "relabel")


def finals(matches: pd.DataFrame) -> pd.DataFrame:
    """Return the mean final true quality in points, with a row for each scenario and a column for each arm."""
    return 100 * matches.pivot_table("true", "scenario", "arm", sort=False)


def against(matches: pd.DataFrame, rivals: tuple[str, ...] = SIMPLE, arm: str = "guard") -> pd.DataFrame:
    """Return an arm's lead in points, in each scenario, over whichever of the rivals does best there."""
    _require(matches, arm, *rivals)
    rows = {}
    for scenario, runs in matches.groupby("scenario", sort=False):
        points = 100 * runs.pivot_table("true", "seed", "arm")
        best = points[list(rivals)].mean().idxmax()
        rows[scenario] = {"rival": best, **mean_interval("lead", points[arm] - points[best])}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("scenario")


def standings(matches: pd.DataFrame, arm: str = "guard") -> pd.DataFrame:
    """Return each arm's percentage of the oracle's quality over the grid, `arm`'s lead in percent, and its costs."""
    _require(matches, arm, "oracle")
    shares = 100 * matches["true"] / matches["scenario"].map(finals(matches)["oracle"] / 100)
    scores = matches.assign(share=shares).pivot_table("share", "seed", "arm", sort=False)
    rows = {
        name: mean_interval("score", scores[name])
        | mean_interval("lead", 100 * (scores[arm] - scores[name]) / scores[name].mean())
        for name in scores
    }
    costs = matches.groupby("arm")[["labels", "judgements"]].mean()
    return pd.DataFrame.from_dict(rows, orient="index").join(costs).rename_axis("arm")


def data_kept(matches: pd.DataFrame, arm: str = "guard") -> pd.DataFrame:
    """Return the true quality of an arm's last training data, in percent of its first, and of the fault-free loop's."""
    _require(matches, arm)
    means = matches[matches["arm"] == arm].groupby("scenario", sort=False)[["first_kept", "sound_kept", "kept"]].mean()
    shares = {"of the first round": "first_kept", "of the fault-free loop": "sound_kept"}
    return pd.DataFrame({name: 100 * means["kept"] / means[column] for name, column in shares.items()})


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


def _require(matches: pd.DataFrame, *arms: str) -> None:
    if missing := [arm for arm in arms if arm not in set(matches["arm"])]:
        raise ValueError(f"this table needs the arms {missing}; add them to the contest")
