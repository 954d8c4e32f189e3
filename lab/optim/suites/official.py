"""The official data of CEC 2013, which driftlab does not ship: from a folder, or downloaded once and checked."""

from functools import cache
from hashlib import sha256
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lab.files import packaged

COMMIT = "12ad8573947156458902e5dcde3a73cb10f4f14a"
SOURCE = f"https://raw.githubusercontent.com/dmolina/cec2013lsgo/{COMMIT}/cec2013lsgo/cdatafiles/"
WHERE = (
    "get the folder cec2013lsgo/cdatafiles of https://github.com/dmolina/cec2013lsgo and give it as data_dir, "
    "or use lookalike(k), which needs no data"
)


def read_official(name: str, data_dir: str | PathLike[str] | None) -> NDArray:
    """Return the numbers in one of the suite's files."""
    path = _downloaded(name) if data_dir is None else Path(data_dir).expanduser() / name
    if not path.is_file():
        raise FileNotFoundError(f"{path} is missing; {WHERE}")
    text = path.read_bytes().replace(b"\r\n", b"\n")  # as git leaves it on Windows
    if sha256(text).hexdigest() != checksums()[name]:
        raise ValueError(f"{path} is not the official file, or it is cut off; {WHERE}")
    return np.loadtxt(text.splitlines(), delimiter=",")


@cache
def checksums() -> dict[str, str]:
    """Return each file's SHA-256."""
    lines = (packaged("data") / "cec2013.sha256").read_text(encoding="utf-8").splitlines()
    return {name: digest for digest, name in map(str.split, lines)}


def _downloaded(name: str) -> Path:
    import pooch

    try:
        return Path(pooch.retrieve(SOURCE + name, checksums()[name], name, pooch.os_cache("driftlab") / "cec2013"))
    except (OSError, ValueError) as error:
        raise OSError(f"CEC 2013's {name} could not be downloaded ({type(error).__name__}); {WHERE}") from error
