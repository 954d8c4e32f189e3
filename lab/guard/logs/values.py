"""Numbers as people and judges spell them: 0.8, 0,8, 80%, 8/10, C, yes."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from lab.guard.logs.cells import TEXT, Coded, coded
from lab.guard.logs.layout import BadRow
from lab.guard.logs.sheet import plain
from lab.guard.observation import Array

WORDS = {
    **dict.fromkeys(("c", "correct", "y", "yes", "true", "pass", "passed"), 1.0),
    **dict.fromkeys(("p", "partial"), 0.5),
    **dict.fromkeys(("i", "incorrect", "n", "no", "false", "fail", "failed"), 0.0),
}
NOTHING = r"[-–—?.]*|[+-]?(nan|inf|infinity)|#?n/?a|null|none|nil|missing|<na>"  # noqa: RUF001
SPACES = " '\u00a0\u202f"  # these may stand between thousands, like the mark that is not the decimal one
NUMBER = rf"[+-]?[\d.,{SPACES}]+(?:e[+-]?\d+)?"
SHARE = rf"^(?P<top>{NUMBER}) *(?:(?P<percent>%)|(?:/|out of|of) *(?P<bottom>{NUMBER}))$"
OBVIOUS = r"-?(\d+|0[.,]\d+|\d+[.,](\d\d?|\d{4,}))([eE][+-]?\d+)?"  # numbers with one reading, unlike 1,234
CONTEXT = 1000  # cells that stand for a long column
GRADE_HINT = "say what each is worth, such as --grade A=4 --grade B=3 --grade C=2"
SAME_SCALE = 2  # how many times apart the plain numbers and the shares may lie, on average


class Values(NamedTuple):
    """A column's numbers, with NaN where there is none."""

    numbers: Array
    unread: np.ndarray  # the positions of cells with a text that is no number, nor a usual word for none


def read_values(column: pd.Series, grades: Mapping[str, float]) -> Values:
    """Read a column. Infinity is no number."""
    if not grades:
        with suppress(pa.ArrowException, OverflowError):
            _cast(column.head(CONTEXT))  # Arrow is slow to refuse a long column
            return Values(_cast(column), np.empty(0, np.intp))
    texts = (column.map(str, na_action="ignore") if column.dtype == object else column).astype(TEXT)
    obvious = texts.str.fullmatch(OBVIOUS).to_numpy(bool, na_value=False) & ~texts.isin(list(grades)).to_numpy(bool)
    numbers = _cast(texts.where(obvious).str.replace(",", "."))
    # How the other cells are read depends on the marks and the scale of these, so some go along.
    along = np.flatnonzero(obvious)
    ends = along[[numbers[along].argmin(), numbers[along].argmax()]] if len(along) else along
    rest = np.unique(np.concatenate([np.flatnonzero(~obvious), along[:: len(along) // CONTEXT + 1], ends]))
    try:
        numbers[rest], unread = _interpreted(coded(column.iloc[rest]), grades)
    except BadRow as error:
        raise BadRow(rest[error.position], str(error)) from None
    return Values(numbers, rest[unread])


def _cast(column: pd.Series) -> Array:
    numbers = pa.array(column, from_pandas=True).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _interpreted(cells: Coded, grades: Mapping[str, float]) -> Values:
    texts = cells.texts.str.normalize("NFKC").str.lower().str.replace("\u2212", "-")
    texts = texts.str.replace(rf"^(?:\(({NUMBER})\)|({NUMBER})-)$", r"-\1\2", regex=True)  # as accountants write it
    numbers, shares, wholes = _numbers(texts, cells)
    given = _lookup(texts, {plain(word): value for word, value in grades.items()})
    graded = texts.isin([plain(word) for word in grades]).to_numpy(bool)
    numbers[graded] = shares[graded] = np.nan
    words = np.where(graded, np.nan, _lookup(texts, WORDS))
    # Among numbers, a lone "failed" or "no" says that the judge did not answer.
    if (words > 0).any() or np.isnan([numbers, shares]).all():
        shares = np.where(np.isnan(words), shares, words)
    letters = texts.str.fullmatch("[a-f][+-]?").to_numpy(bool)
    for letter in np.flatnonzero(letters & np.isnan(words) & ~graded).tolist():
        raise BadRow(cells.first(letter), f"{cells.texts.iloc[letter]!r} is an unknown grade; {GRADE_HINT}")
    numbers = np.where(
        graded, given, np.where(np.isnan(shares), numbers, shares * _scale(numbers, shares, wholes, cells))
    )
    unread = np.isnan(numbers) & ~graded & ~texts.str.fullmatch(NOTHING).to_numpy(bool)
    numbers[np.isinf(numbers)] = np.nan
    return Values(cells.spread(numbers, np.nan), np.flatnonzero(cells.spread(unread, False)))


def decimals(texts: pd.Series) -> Array:
    """Return what each text is as a number, or NaN. Whether 1,234 is over a thousand follows from the others."""
    readings = []
    for mark, other in ((".", ","), (",", ".")):
        whole = rf"(\d+|[1-9]\d{{0,2}}([{other}{SPACES}]\d{{3}})+)"
        fits = texts.str.fullmatch(rf"[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?").to_numpy(
            bool, na_value=False
        )
        digits = texts[fits].str.replace(f"[{other}{SPACES}+]", "", regex=True).str.replace(mark, ".")
        readings.append(np.full(len(texts), np.nan))
        readings[-1][fits] = pa.array(digits).cast(pa.float64()).to_numpy()
    by_point, by_comma = readings
    points, commas = np.isnan(by_comma) & ~np.isnan(by_point), np.isnan(by_point) & ~np.isnan(by_comma)
    if points.any() != commas.any():
        return np.where(np.isnan(by_point) | (commas.any() & ~points), by_comma, by_point)
    # With both marks in use, or neither shown, a mark is decimal; beside numbers in the hundreds a comma may not be.
    if not points.any() and (np.abs(by_point[by_point == by_comma]) >= 100).any():
        for at in np.flatnonzero(np.abs(by_point) > np.abs(by_comma)).tolist():
            raise BadRow(at, f"{texts.iloc[at]!r} may have a decimal comma or one between thousands; write it without")
    return np.where(np.isnan(by_point) | (np.abs(by_comma) < np.abs(by_point)), by_comma, by_point)


def _numbers(texts: pd.Series, cells: Coded) -> tuple[Array, Array, Array]:
    """Return each text as a plain number; as a share, if it is a percentage or a fraction; and that share's whole."""
    parts = texts.str.extract(SHARE).fillna("")
    bottoms = parts["bottom"].mask(parts["percent"] == "%", "100")
    try:
        found = decimals(pd.concat([texts.mask(bottoms != "", parts["top"]), bottoms[bottoms != ""]]).str.strip())
    except BadRow as error:
        raise BadRow(cells.first(error.position), str(error)) from None
    tops, wholes, shared = found[: len(texts)], np.full(len(texts), np.nan), (bottoms != "").to_numpy(bool)
    wholes[shared] = found[len(texts) :]
    return np.where(shared, np.nan, tops), tops / np.where(wholes > 0, wholes, np.nan), wholes


def _lookup(texts: pd.Series, worth: Mapping[str, float]) -> Array:
    values = np.full(len(texts), np.nan)
    known = texts.isin(list(worth)).to_numpy(bool)
    values[known] = [worth[text] for text in texts[known]]
    return values


def _scale(numbers: Array, shares: Array, wholes: Array, cells: Coded) -> float:
    """Return what a share of 1 is on the plain numbers' scale: 8/10 is 0.8 beside 0.7, but 8 beside 7."""
    plain_sizes, sizes = np.abs(numbers[np.isfinite(numbers)]), np.abs(shares[np.isfinite(shares)])
    if not len(plain_sizes) or not sizes.any() or plain_sizes.max() <= 1:
        return 1.0
    scales = np.array([1.0, *np.unique(wholes[wholes > 0])])
    misfits = np.abs(np.log(scales * sizes.mean() / plain_sizes.mean()))
    within = (scales * sizes.min() >= plain_sizes.min()) & (scales * sizes.max() <= plain_sizes.max())
    if misfits.min() > math.log(SAME_SCALE) and not within[misfits.argmin()]:
        odd = int(np.flatnonzero(np.isfinite(shares))[0])
        raise BadRow(
            cells.first(odd),
            f"{cells.texts[odd]!r} stands among plain numbers up to {plain_sizes.max():g}, on an unknown scale; "
            "write all on one scale, or say what it is worth with --grade",
        )
    return float(scales[misfits.argmin()])
