"""The order of rounds that are numbers, dates or names."""

import re
from os.path import commonprefix
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lab.guard.logs.cells import TEXT, Codes
from lab.guard.logs.layout import Layout
from lab.guard.logs.sheet import plain
from lab.guard.logs.values import decimals

MOST_ROUNDS = 100_000
MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
MONTH = rf"(?<![a-z])({MONTHS}|sept|{'|'.join(month[:3] for month in MONTHS.split('|'))})(?![a-z])"
ENDS = dict.fromkeys(("base", "baseline", "initial", "start", "before"), -1) | dict.fromkeys(("final", "after"), 1)
DAY_AND_MONTH = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
DATE = re.compile(rf"\d{{4}}([./-])\d\d?\1\d\d?|^(19|20)\d\d[01]\d[0-3]\d$|\d:\d\d|{MONTH}")
MONTH_AND_NUMBER = re.compile(rf"{MONTH}[ '-]+(\d\d)$")
HASH = re.compile(r"[\da-f]{6}")
THOUSANDS = re.compile(r"(\d+(?:\.\d+)?)([km])\b")
TEMPLATE = re.compile(r"(\d+)")


class Rounds(NamedTuple):
    """Some texts as rounds. Texts that spell the same round share its rank."""

    ranks: Codes  # for each text
    labels: list[Any]  # for each rank
    times: list[float] | None = None  # for each rank, where the rounds have numbers; else they are evenly spaced
    guessed: bool = False  # whether only the order in which they came says which is first


def rounds_of(texts: list[str], layout: Layout) -> Rounds:
    """Order the distinct texts of a round column, or the names of files."""
    if len(texts) > MOST_ROUNDS:
        raise ValueError(f"it has {len(texts):,} rounds, and the limit is {MOST_ROUNDS:,}; is that the round's column?")
    names = [plain(text) for text in texts]
    if layout.order:
        order = {plain(name): rank for rank, name in enumerate(layout.order)}
        if unknown := [text for text, name in zip(texts, names, strict=True) if name not in order]:
            raise ValueError(f"--order lacks the round {unknown[0]!r}")
        return _ranked([order[name] for name in names], texts)
    numbers = decimals(pd.Series(names, dtype=TEXT))
    if not np.isnan(numbers).any() and not all(map(DATE.search, names)) and not _are_versions(names, numbers):
        labels = [int(number) for number in numbers] if (numbers % 1 == 0).all() else numbers.tolist()
        return _ranked(labels, labels, timed=True)
    names = _year_first(names, layout.day_first)
    if all(map(DATE.search, names)) and (dates := _dates(_with_years(names))) is not None:
        return _ranked(_across_new_year(dates), texts)
    shared = len(commonprefix(names))  # noqa: RUF071 (these are no paths)
    ends = [name[shared:] for name in names]
    if all(map(HASH.match, ends)) and not all(end[:6].isdigit() for end in ends):
        return _ranked([*map({name: at for at, name in enumerate(names)}.get, names)], texts)._replace(guessed=True)
    return _named(_with_whole_numbers(names), texts)


def _ranked(keys: list[Any], labels: list[Any], timed: bool = False) -> Rounds:
    first = dict(zip(reversed(keys), reversed(labels), strict=True))
    ranks = {key: rank for rank, key in enumerate(sorted(first))}
    return Rounds(np.array([ranks[key] for key in keys]), [first[key] for key in ranks], list(ranks) if timed else None)


def _are_versions(names: list[str], numbers: np.ndarray) -> bool:
    """Whether the names tell 1.1 from 1.10."""
    dotted = all(re.fullmatch(r"\d+\.(0|[1-9]\d*)", name) for name in names)
    return dotted and len(set(numbers)) < len(set(names))


def _year_first(names: list[str], day_first: bool | None) -> list[str]:
    """Rewrite dates such as 31/01/2027 as 2027-01-31."""
    found = [match for match in map(DAY_AND_MONTH.search, names) if match]
    if len(found) < len(names) and not all(DAY_AND_MONTH.search(name) or DATE.search(name) for name in names):
        return names
    firsts, seconds = ({int(match[group]) for match in found} for group in (1, 3))
    if day_first is None and found:
        day_first = max(firsts) > 12 or (max(seconds) <= 12 and all(match[2] == "." for match in found))
        settled = day_first or max(seconds) > 12
        if not settled and _order(_year_first(names, True)) != _order(_year_first(names, False)):
            raise ValueError(
                f"the order of the rounds depends on whether {found[0][0]!r} has its day or its month first; "
                "give --day-first or --month-first"
            )

    def rewritten(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return f"{match[4].rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2}"

    return [DAY_AND_MONTH.sub(rewritten, name) for name in names]


def _order(names: list[str]) -> list[int]:
    return sorted(range(len(names)), key=names.__getitem__)


def _with_years(names: list[str]) -> list[str]:
    """Rewrite Jun-26 as June 2026, where the months change more often than the numbers do."""
    found = [match for match in map(MONTH_AND_NUMBER.search, names) if match]
    months, numbers = {match[1] for match in found}, {int(match[2]) for match in found}
    if len(found) == len(names) and 1 < len(numbers) == max(numbers) - min(numbers) + 1 < len(months):
        return [MONTH_AND_NUMBER.sub(r"\1 20\2", name) for name in names]
    return names


def _across_new_year(dates: list[pd.Timestamp]) -> list[Any]:
    """Begin dates that have no year where they are listed from, or else after their one long gap."""
    if any(date.year > 1 for date in dates):  # pandas gives them the year 1
        return dates
    days = np.array([date.day_of_year for date in dates])
    distinct = np.unique(days)
    gaps = np.diff(distinct, prepend=distinct[-1] - 365)
    first = distinct[gaps.argmax()] if gaps.max() > 2 * np.median(gaps) else distinct[0]
    if (np.diff((days - days[0]) % 366) >= 0).all() and len(distinct) > 2:
        first = days[0]
    return list(zip((days < first).tolist(), dates, strict=True))


def _with_whole_numbers(names: list[str]) -> list[str]:
    """Rewrite step-1.5k and epoch 0.25, whose digits would sort like a version's."""
    if any(match[2] == "k" for name in names for match in THOUSANDS.finditer(name)):
        names = [THOUSANDS.sub(lambda m: f"{float(m[1]) * {'k': 1e3, 'm': 1e6}[m[2]]:.0f}", name) for name in names]
    if any(re.search(r"epoch\W?_?\d+\.\d", name) for name in names):
        names = [re.sub(r"(?<=epoch)\W?_?(\d+(\.\d+)?)", lambda m: f"{float(m[1]) * 1e6:.0f}", name) for name in names]
    return names


def _dates(names: list[str]) -> list[pd.Timestamp] | None:
    words = [re.findall("[a-z]{3,}", re.sub(MONTH, "", name)) for name in names]
    shared = "|".join([*set(words[0]).intersection(*words), "_"])  # as in eval_jan_2027
    names = [re.sub(shared, " ", name).strip(" -").upper() for name in names]
    dates = pd.to_datetime(names, format="mixed", utc=True, errors="coerce")
    return None if dates.hasnans else list(dates)


def _named(names: list[str], texts: list[str]) -> Rounds:
    """Order names naturally, round 2 before round 10, if they begin alike; or else as they came."""
    pieces = [TEMPLATE.split(name) for name in names]
    keys: list[tuple[Any, ...]] = [
        tuple(int(piece) if at % 2 else piece.strip(" _-") for at, piece in enumerate(own)) for own in pieces
    ]
    starts = {key[0] for key in keys}
    if len({re.sub(r"(?<![a-z])[a-z]$", "", str(start)) for start in starts - set(ENDS)}) > 1:
        return _ranked(_as_listed(keys), texts)._replace(guessed=True)
    if len(starts) > 1:
        return _ranked([(ENDS.get(key[0], 0), key) for key in keys], texts)
    if len({key[::2] for key in keys}) == 1 and not any(map(DATE.search, names)):
        varying = [column for column in zip(*keys, strict=True) if len(set(column)) > 1]
        if len(varying) == 1:
            return _ranked(list(varying[0]), texts, timed=True)
    return _ranked(keys, texts)


def _as_listed(keys: list[tuple[Any, ...]]) -> list[int]:
    """Rank names as they came, but those that begin alike in natural order: a shell lists round10 before round2."""
    distinct = list(dict.fromkeys(keys))
    alike: dict[str, list[tuple[Any, ...]]] = {}
    for key in sorted(distinct, reverse=True):
        alike.setdefault(key[0], []).append(key)
    ranks = {alike[key[0]].pop(): rank for rank, key in enumerate(distinct)}
    return [ranks[key] for key in keys]
