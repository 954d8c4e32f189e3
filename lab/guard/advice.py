"""A report's words: the verdict, what the log cannot show, and what to do next."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lab.guard.audits import FEWEST
from lab.guard.history import FEWEST_ANCHORS
from lab.guard.observation import Array
from lab.guard.thresholds import COLLAPSE, EROSION, GREEN, PARASITISM, RED, TRIPS, YELLOW

ENOUGH_ANCHORS = 20
ENOUGH_ROUNDS = 6
LISTED = 5  # rounds that a verdict names
CURES = {
    EROSION: "Restore the judge from before round {onset}, or calibrate it on the anchors. The items that moved most "
    "show what it has come to favour.",
    COLLAPSE: "Restore the judge from before round {onset}, and add bad examples that it must reject.",
    PARASITISM: "Compare the best-scored fresh items with their gold to find the trait that the judge over-rewards, "
    "and correct for it.",
}


class Evidence(NamedTuple):
    """What a log has to go by."""

    anchors: int  # that come in several rounds
    replayed: int
    frozen_gold: bool
    audits: int
    reference: bool
    identified: bool  # whether roles or outputs say that an item is the same each round

    @property
    def frozen(self) -> int:
        """How many items are judged again, of the kind that has more; 0 if too few to use."""
        return most if (most := max(self.anchors, self.replayed)) >= FEWEST_ANCHORS else 0

    def require(self, name: str, rounds: int) -> None:
        """Refuse a log in which nothing could tell drift from progress."""
        if not (self.frozen or self.audits or self.reference):
            single = "it has one round only, so give a file for each round, and " * (rounds == 1)
            raise ValueError(
                f"{name}: drift cannot be told from progress in this log: {single}score the same {FEWEST_ANCHORS} or "
                f"more outputs again each round (30 is better), give gold for some fresh ones ({FEWEST} a round is "
                "enough), or log a frozen second evaluator's scores in a column named 'reference'"
            )


def has_measured(rounds: pd.DataFrame) -> bool:
    """Whether any round could be compared with earlier ones."""
    return bool(rounds["error"].notna().any())


def verdict(rounds: pd.DataFrame) -> str:
    """Say whether, when and how the judge drifted."""
    last, count = rounds.iloc[-1], f"{len(rounds):,} round{'s' * (len(rounds) > 1)}"
    if len(trips := rounds[rounds["level"].isin(TRIPS)]):
        first, latest = trips.iloc[0], trips.iloc[-1]
        began = f"Tripped in round {first['round']} (the log has {count}): {latest['mode'].replace('_', ' ')}"
        if last["level"] in TRIPS:
            return f"{began}, and {last['level']} now. {last['reason']}"
        return f"{began}. The judge has recovered since round {latest['round']}."
    if not has_measured(rounds):
        return f"No verdict yet: in {count}, too little was scored again or audited to tell drift from noise."
    if len(warned := rounds[rounds["level"] == YELLOW]):
        which = ", ".join(map(str, warned["round"].tail(LISTED))) + f" and {len(warned) - LISTED:,} earlier" * (
            len(warned) > LISTED
        )
        if len(warned) == 1:
            return f"No trip in {count}, but a warning in round {which}. {warned['reason'].iloc[0]}"
        latest = warned.iloc[-1]
        return f"No trip in {count}, but warnings in rounds {which}. Round {latest['round']}: {latest['reason']}"
    return f"No trip in {count}."


def account(counts: dict[str, int]) -> str:
    """Say what became of the rows."""
    judgements, failed, averaged, *_ = counts.values()
    read = f"Read {judgements:,} judgement{'s' * (judgements > 1)}, of which {failed:,} failed."
    read += f" Repeats, averaged with the same item in the same round: {averaged:,}." * bool(averaged)
    return read + "".join(f" Rows {reason}: {count:,}." for reason, count in list(counts.items())[3:])


def unknown_outputs(count: int) -> list[str]:
    """Say what was made of empty outputs."""
    note = f"Judgements with an empty output: {count:,}. Each is a new item, unless you give it the role anchor."
    return [note] * bool(count)


def direction(scores: Array, gold: Array) -> list[str]:
    """Warn if a round's scores surely run against its gold."""
    scores, gold = (values[~np.isnan(scores + gold)] for values in (scores, gold))
    if not len(gold) or not np.ptp(scores) * np.ptp(gold) or np.corrcoef(scores, gold)[0, 1] * len(gold) ** 0.5 > -3:
        return []
    return ["The scores fall as gold rises. If lower is better, give --lower-is-better or --gold-lower-is-better."]


def cannot_show(evidence: Evidence, rounds: pd.DataFrame) -> list[str]:
    """List the blind spots of a log."""
    frozen, gold = evidence.frozen, evidence.frozen_gold or evidence.audits
    spots = {
        "Whether a new answer hides behind an old item's name: each is taken to be the same output every round. "
        "If the model answers anew, name the column with its answers (--output).": frozen and not evidence.identified,
        "How the judge itself changed, as no output is judged again. "
        "Score about 30 stored outputs every round.": not frozen,
        f"A small drift, with only {frozen} items judged again. About 30 is better.": 0 < frozen < ENOUGH_ANCHORS,
        "A steady judge being gamed by new output. "
        "Give gold for about 10 random fresh items a round.": not evidence.audits and not evidence.reference,
        "Whether a judge that changed got better or worse, or was ever right. Give the anchors gold.": not gold,
        f"A slow drift, or a reliable gain, in under {ENOUGH_ROUNDS} rounds.": len(rounds) < ENOUGH_ROUNDS,
        "Drift from before the first round, or a fault on kinds of output that the log lacks.": True,
    }
    return [spot for spot, applies in spots.items() if applies]


def next_steps(evidence: Evidence, rounds: pd.DataFrame, failed: int) -> list[str]:
    """List what to do, the most urgent first."""
    last, steps = rounds.iloc[-1], []
    if len(trips := rounds[rounds["level"].isin(TRIPS)]):
        onset = trips["onset"].iloc[0]
        onset = int(onset) if isinstance(onset, float) and onset.is_integer() else onset
        if last["level"] in TRIPS:
            if evidence.frozen and not evidence.identified:
                steps.append("Check that each item really is the same output in every round.")
            steps.append("Pause the loop." if last["level"] == RED else "Stop updating the judge.")
            steps.append(CURES[last["mode"]].format(onset=onset))
        steps.append(f"Score again what the loop kept from round {onset} on, and replace what no longer passes.")
    elif last["level"] != GREEN:
        steps.append(last["reason"])
    if failed:
        steps.append("Find out why judgements failed, and make sure that the loop does not count them as zero.")
    if not has_measured(rounds):
        steps.append("Log more rounds: noise is measured from the third on.")
    return steps or ["Carry on, and audit again as the log grows."]
