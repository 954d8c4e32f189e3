"""Columns as codes into their distinct texts, so that a million cells cost little more than the distinct ones."""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

Codes = NDArray[np.intp]
TEXT = pd.ArrowDtype(pa.large_string())
BLANK = -1


class Coded(NamedTuple):
    """A column. Its texts are trimmed, and numbered in the order in which they first come."""

    codes: Codes  # BLANK for an empty cell
    texts: pd.Series

    def spread(self, values: Any, blank: Any) -> NDArray[Any]:
        """Turn a value for each text into one for each cell."""
        return np.append(values, blank)[self.codes]

    def first(self, text: int) -> int:
        """Return the position of the first cell with a text."""
        return int(np.argmax(self.codes == text))

    def at(self, positions: Any) -> list[str]:
        """Return the texts of some cells."""
        return self.texts.reindex(self.codes[positions]).to_numpy(object, na_value="").tolist()


def coded(column: pd.Series) -> Coded:
    """Code a column. A number is the same as its text, and 3.0 the same as 3."""
    if column.dtype == object and not set(map(type, column)) <= {str, int, type(None)}:
        column = column.map(_text, na_action="ignore")
    codes, distinct = pd.factorize(column)
    if distinct.dtype == object or not pd.api.types.is_string_dtype(distinct):
        distinct = pd.Index([_text(value) for value in distinct], dtype=object)
    given = pd.Series(distinct, dtype=TEXT)
    texts = given.str.replace("\u00a0", " ").str.strip()
    if texts.equals(given) and (texts != "").all() and (column.dtype != object or texts.is_unique):
        return Coded(codes, texts)
    merged, kept = pd.factorize(texts.where(texts != ""))
    return Coded(np.append(merged, BLANK)[codes], pd.Series(kept, dtype=TEXT))


def joined(columns: list[pd.Series]) -> pd.Series:
    """Return several columns as one, which is empty where all of them are."""
    if len(columns) == 1:
        return columns[0]
    parts = [part.texts.reindex(part.codes).set_axis(columns[0].index) for part in map(coded, columns)]
    whole = parts[0].fillna("")
    for part in parts[1:]:
        whole = whole + " | " + part.fillna("")
    return whole.str.strip(" |")


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, np.ndarray | list | dict):
        return json.dumps(value, ensure_ascii=False, sort_keys=True, default=lambda part: np.asarray(part).tolist())
    return str(value)
