"""Confining a process with bubblewrap: no network, none of the user's files, and nothing that lasts."""

import shutil
import subprocess
from collections.abc import Iterable

SYSTEM = ("/usr", "/lib", "/lib64", "/bin")
SCRATCH_BYTES = 2**27


def jail(folders: Iterable[str], *, scratch: bool = False) -> tuple[str, ...]:
    """Return a command that shows only the system's files and these, read-only; or nothing if none works here.

    With `scratch`, the process may write to a small /tmp and /dev/shm of its own.
    """
    if not (bwrap := shutil.which("bwrap")):
        return ()
    alone = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--dev", "/dev")
    memory = ("/tmp", "/dev/shm") if scratch else ()
    writable = [word for folder in memory for word in ("--size", str(SCRATCH_BYTES), "--tmpfs", folder)]
    shown = [word for folder in (*SYSTEM, *folders) for word in ("--ro-bind-try", folder, folder)]
    command = (bwrap, *alone, *writable, *shown, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/")
    return command if subprocess.run([*command, "true"], capture_output=True, check=False).returncode == 0 else ()
