"""Many runs of one function, on every core or on a cluster, each kept as it ends so that a stopped sweep goes on."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import wraps
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from tqdm import tqdm

from lab.checks import check_workers
from lab.fingerprint import fingerprint
from lab.sweep.engines import outcomes
from lab.sweep.stints import TRACE
from lab.sweep.store import Store, key_of

Setting = Mapping[str, Any]
BLOCK = 2000  # rows that are turned into a table at a time
QUIET = 2  # seconds before a bar appears


def run(
    function: Callable[..., Mapping[str, Any]],
    settings: Iterable[Setting],
    *,
    out: str | PathLike[str],
    scheduler: str | None = None,
    workers: int = -1,
    progress: bool = True,
) -> pd.DataFrame:
    """Return a row for each setting: it, and the dict that `function(**setting)` returned, or an `error`.

    `out` keeps the finished settings. `scheduler` is a Dask address; without one, `workers` processes run here.
    """
    check_workers(workers)
    if not callable(function) or isinstance(settings, Mapping | pd.DataFrame | str):
        raise ValueError('give a function, and a list of dicts of its arguments, such as [{"x": 1}, {"x": 2}]')
    settings, name = list(settings), fingerprint(function)
    keys = [key_of(name, setting) for setting in settings]
    with closing(Store(Path(out))) as store:
        places = dict(zip(keys, range(len(keys)), strict=True))
        results, failures, first = store.find(places), 0, ""
        waiting = [at for key, at in places.items() if key not in results]
        if progress and results:
            print(f"{len(results):,} of {len(places):,} settings are already in {out}.", file=sys.stderr)
        with (
            tqdm(total=len(waiting), unit="run", delay=QUIET, mininterval=0.5, disable=not progress) as bar,
            closing(outcomes(function, settings, waiting, scheduler, workers)) as ended,
        ):
            for some in ended:
                store.add((keys[at], text) for at, done, text in some if done)
                for at, done, text in some:
                    results[keys[at]] = text if done else json.dumps({"error": text.partition(TRACE)[0]})
                    failures, first = failures + (not done), first or ("" if done else text)
                bar.update(len(some))
    if progress and failures:
        print(f"{failures:,} of {len(places):,} runs failed, the first with {first}", file=sys.stderr)
    del places, waiting
    return _table(settings, [results[key] for key in keys])


def _table(settings: list[Setting], results: list[str]) -> pd.DataFrame:
    blocks = []
    for start in range(0, len(settings), BLOCK):
        given, found = settings[start : start + BLOCK], json.loads(f"[{','.join(results[start : start + BLOCK])}]")
        blocks.append(pd.DataFrame([{**setting, **result} for setting, result in zip(given, found, strict=True)]))
    table = pd.concat(blocks, ignore_index=True) if blocks else pd.DataFrame()
    return table.assign(error=table.pop("error") if "error" in table else None)


def rows(function: Callable[..., list[dict[Any, Any]]], settings: Iterable[Setting], **options: Any) -> pd.DataFrame:
    """Sweep a function that returns several rows, and stack them beside their settings. A failed run raises.

    The options are those of `run`, but by default the runs are made in this process and not kept.
    """
    settings = list(settings)
    with TemporaryDirectory() as scratch:
        options = {"workers": 1, **options, "out": options.get("out") or scratch}
        table = run(
            wraps(function, ("__module__",), ())(lambda **setting: {"rows": function(**setting)}), settings, **options
        )
    for setting, error in zip(settings, table["error"], strict=True):
        if isinstance(error, str):
            raise ValueError(f"{error} (in the run with {setting})")
    return pd.DataFrame(
        {**setting, **row} for setting, own in zip(settings, table.get("rows", []), strict=True) for row in own
    )
