"""A log's judgements as arrays, with an account of every row."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lab.checks import check_choice
from lab.guard.logs.cells import BLANK, Coded, Codes, coded
from lab.guard.logs.layout import BadRow, Layout
from lab.guard.logs.rounds import Rounds, rounds_of
from lab.guard.logs.sheet import plain
from lab.guard.logs.values import read_values
from lab.guard.observation import Array

ROLES = ("anchor", "replay", "audit", "batch")
NO_ERROR = ("false", "0", "none", "null", "nan", "no", "n/a", "ok")


@dataclass(frozen=True)
class Origins:
    """Where each row of a log came from."""

    files: list[str]
    file: Codes
    number: Codes

    @property
    def name(self) -> str:
        """The log's name in messages."""
        return summary(self.files)

    @contextmanager
    def blamed(self, column: str = "") -> Iterator[None]:
        """Add the file, and the row if it is known, to an error."""
        try:
            yield
        except BadRow as error:
            place = f"{self.files[self.file[error.position]]}, row {self.number[error.position]}"
            raise ValueError(f"{place}{f', {column}' if column else ''}: {error}") from None
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None


@dataclass(frozen=True)
class Log:
    """A log that has been read: an entry in each array for each judgement. Values are as written."""

    origins: Origins
    layout: Layout
    rounds: Rounds
    round: Codes  # its rank
    item: Coded
    output: Coded | None
    role: NDArray[np.int8]  # its place in ROLES, or BLANK
    values: Array  # score, gold and reference
    why_failed: list[str]  # for each judgement without a score, what stood there
    skipped: dict[str, int]  # the rows that are not here, by the reason
    notes: list[str]
    thresholds: dict[str, Any]  # a live guard's

    @property
    def unknown_output(self) -> NDArray[np.bool_]:
        """Which judgements have neither an output nor a role, in a log that has outputs."""
        return (self.role == BLANK) & (self.output is not None and self.output.codes == BLANK)


def summary(files: list[str]) -> str:
    """Return some files' names in short."""
    return files[0] + f" and {len(files) - 1} more" * (len(files) > 1)


def parsed(
    table: pd.DataFrame,
    origins: Origins,
    layout: Layout,
    by_file: bool,
    skipped: Counter[str],
    notes: list[str],
    thresholds: dict[str, Any],
) -> Log:
    """Read the cells of a table whose columns are named for their parts."""
    round, item = _each(coded, [table["round"], table["item"]])
    if (idle := _idle_rows(table, item, layout)).any():
        skipped["that are empty, a title or a repeated header"] += int(idle.sum())
        table, origins = table[~idle], replace(origins, file=origins.file[~idle], number=origins.number[~idle])
        round, item = coded(table["round"]), coded(table["item"])
    with origins.blamed():
        if table.empty:
            raise ValueError("it has no rows")
        for part, column in (("round", round), ("item", item)):
            if (blank := column.codes == BLANK).any():
                raise BadRow(int(blank.argmax()), f"the {part} is empty")
        rounds = _rounds(round, item, layout, by_file)
        role = _roles(coded(table["role"])) if "role" in table else np.full(len(table), BLANK, np.int8)
    if rounds.guessed:
        notes.append("The rounds' names do not give their order, so they are taken as listed; --order changes that.")

    values = np.array(_each(lambda part: _values(table, part, layout, origins), ["score", "gold", "reference"]))
    why_failed = _fail(table, values[0])
    if len(why_failed) == len(table):
        found = ", ".join(repr(text[:60]) for text, _ in Counter(why_failed).most_common(3))
        raise ValueError(
            f"{origins.name}: it holds no score: every judgement failed, with {found}. "
            "If those are grades, say what each is worth, such as --grade good=1 --grade bad=0"
        )
    output = coded(table["output"]) if "output" in table else None
    ranks = rounds.ranks[round.codes]
    return Log(origins, layout, rounds, ranks, item, output, role, values, why_failed, dict(skipped), notes, thresholds)


def _each(read: Callable[[Any], Any], columns: list[Any]) -> list[Any]:
    """Read columns side by side: Arrow releases the interpreter's lock."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(read, columns))


def _idle_rows(table: pd.DataFrame, item: Coded, layout: Layout) -> NDArray[np.bool_]:
    """Find the rows that are no judgement: those without item and score, and the header of a file pasted below."""
    header = plain(layout.wanted("item")[0])
    named = (item.texts.str.lower() == header).to_numpy(bool)
    idle = item.spread(named, True) if named.any() else item.codes == BLANK
    if idle.any():
        scores = coded(table["score"][idle])
        repeated = scores.spread([plain(text) == plain(layout.wanted("score")[0]) for text in scores.texts], False)
        idle[idle] = np.where(item.codes[idle] == BLANK, scores.codes == BLANK, repeated)
    return idle


def _rounds(round: Coded, item: Coded, layout: Layout, by_file: bool) -> Rounds:
    try:
        rounds = rounds_of(round.texts.tolist(), layout)
    except BadRow as error:
        raise BadRow(round.first(error.position), str(error)) from None
    if len(item.codes) < 2 * len(rounds.labels) and len(rounds.labels) > 2 * len(item.texts) > 4:
        raise ValueError("nearly every row has a round of its own, as a timestamp would; name the round's column")
    if rounds.guessed and not by_file:
        # The rows must bear the order out: round after round, or item after item.
        ranks = rounds.ranks[round.codes]
        if ((np.diff(ranks) < 0) & (np.diff(item.codes) <= 0)).any() and (np.diff(round.codes) < 0).any():
            names = ",".join(map(str, rounds.labels[:8]))
            raise ValueError(f"neither the rounds' names nor the rows give their order; list it, as in --order {names}")
    return rounds


def _roles(column: Coded) -> NDArray[np.int8]:
    for at, text in enumerate(column.texts):
        try:
            check_choice("role", plain(text), ROLES)
        except ValueError as error:
            raise BadRow(column.first(at), f"{error}. If the column means something else, give --role none") from None
    return column.spread([ROLES.index(plain(text)) for text in column.texts], BLANK).astype(np.int8)


def _values(table: pd.DataFrame, part: str, layout: Layout, origins: Origins) -> Array:
    if part not in table:
        return np.broadcast_to(np.nan, len(table))
    with origins.blamed(f"column {layout.wanted(part)[0]!r}"):
        numbers, unread = read_values(table[part], layout.grades)
        if part != "score" and len(unread) and (part == "gold" or np.isnan(numbers).all()):
            raise BadRow(
                unread[0],
                f"{str(table[part].iloc[unread[0]])[:60]!r} is no number. If it is a grade, say its worth with "
                f"--grade; if the column means something else, give --{part} none",
            )
    return numbers


def _fail(table: pd.DataFrame, scores: Array) -> list[str]:
    """Blank the scores that the error column marks, and return what stood in place of each missing one."""
    errors = coded(table["error"]) if "error" in table else None
    if errors is not None:
        marked = errors.spread(~errors.texts.str.lower().isin(NO_ERROR).to_numpy(bool), False)
        scores[marked] = np.nan
    if not len(failed := np.flatnonzero(np.isnan(scores))):
        return []
    why = coded(table["score"].iloc[failed]).at(slice(None))
    if errors is not None:
        why = np.where(marked[failed], np.array(errors.at(failed), object), np.array(why, object)).tolist()
    return [text or "no score" for text in why]
