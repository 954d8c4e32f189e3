"""The benchmarks' own packages. Their pins clash with each other's and with driftlab's, so each gets an environment."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs
from filelock import FileLock

from lab.checks import printable
from lab.fingerprint import digest

TAU2 = "git+https://github.com/sierra-research/tau2-bench@fc0055dc4e0a316c3f83133267fbd6faaa770992#egg=tau2"  # 1.0.1


class Package(NamedTuple):
    """What pip is asked for, one call after another, and the adapter's script."""

    name: str
    adapter: str
    installs: tuple[str, ...]
    pythons: tuple[str, ...] = ()  # the versions that it runs on, if not all

    def python(self) -> Path:
        """Return its interpreter, which is set up in the user's cache when first needed."""
        folder = platformdirs.user_cache_path("driftlab") / f"{self.name}-{digest(self.installs, sys.version)[:8]}"
        python, done = folder / "bin" / "python", folder / "installed"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (done.exists() and python.exists()):
                base = self._base()
                print(f"Installing {self.name} into {folder}, once.", file=sys.stderr)
                self._run(base, "-m", "venv", "--clear", folder)
                for words in self.installs:
                    self._run(python, "-m", "pip", "install", "--quiet", *words.split())
                done.touch()
        return python

    def _base(self) -> str:
        if not self.pythons or "{}.{}".format(*sys.version_info) in self.pythons:
            return sys.executable
        if found := next(filter(None, (shutil.which(f"python{version}") for version in self.pythons)), None):
            return found
        raise OSError(f"{self.name} needs Python {' or '.join(self.pythons)}; put one on PATH, such as python3.12")

    def _run(self, *command: str | Path) -> None:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            cause = printable(done.stderr.strip()[-300:])
            raise OSError(f"cannot install {self.name}: {cause}; or install it yourself, and give that `python`")


# Two come without their dependencies, which are gigabytes of model clients, and then get what their checkers import.
EVALPLUS = Package(
    "evalplus",
    "code.py",
    ("--no-deps evalplus==0.3.1", "appdirs numpy psutil tempdir termcolor tqdm tree-sitter tree-sitter-python wget"),
)
BFCL = Package(
    "bfcl-eval",
    "calls.py",
    (
        "--no-deps bfcl-eval==2026.3.23",
        "filelock mpmath==1.3.0 overrides python-dotenv tenacity tqdm "
        "tree-sitter==0.21.3 tree-sitter-java==0.21.0 tree-sitter-javascript==0.21.4",
    ),
)
TAU2_BENCH = Package(
    "tau2-bench", "dialogues.py", (f"--editable {TAU2}",), ("3.12", "3.13")
)  # its data is in its clone
