"""Many runs of one function, on every core, each kept as it ends so that a stopped sweep goes on."""

import json
from collections.abc import Callable, Iterable, Mapping
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from lab.checks import check_workers
from lab.files import atomic

FORMAT = 1


def run(
    function: Callable[..., Mapping[str, Any]],
    settings: Iterable[Mapping[str, Any]],
    *,
    out: str | PathLike[str],
    workers: int = -1,
    progress: bool = False,
) -> pd.DataFrame:
    """Return a row for each setting: it, and what `function(**setting)` returned, or an `error`.

    `out` keeps the finished settings of one function. Those that failed are tried again by the next call.
    """
    check_workers(workers)
    settings = list(settings)
    paths = [Path(out, f"{sha256(_text(setting, True).encode()).hexdigest()[:32]}.json") for setting in settings]
    waiting = {path: setting for path, setting in zip(paths, settings, strict=True) if not path.exists()}
    pool = Parallel(workers if waiting else 1, return_as="generator_unordered", batch_size=1)
    ended = pool(delayed(_attempt)(function, setting, path) for path, setting in waiting.items())
    errors = dict(tqdm(ended, total=len(waiting), unit="run", disable=not (progress and waiting)))
    rows = ({"error": errors[path]} if errors.get(path) else _result(path) for path in paths)
    return pd.DataFrame({**setting, **row} for setting, row in zip(settings, rows, strict=True))


def _attempt(function: Callable[..., Any], setting: Mapping[str, Any], path: Path) -> tuple[Path, str | None]:
    try:
        text = _text({"format": FORMAT, "setting": setting, "result": dict(function(**setting))})
    except Exception as error:
        return path, f"{type(error).__name__}: {error}"
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return path, None


def _result(path: Path) -> dict[str, Any]:
    stored = json.loads(path.read_text(encoding="utf-8"))
    if stored["format"] > FORMAT:
        raise ValueError(f"{path} is in format {stored['format']}, from a newer driftlab; upgrade to open it")
    return stored["result"]


def _text(content: Any, sort: bool = False) -> str:
    def plain(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise ValueError(f"a sweep holds numbers, text, lists and dicts, got {type(value).__name__}")
        return value.tolist()

    return json.dumps(content, sort_keys=sort, default=plain)
