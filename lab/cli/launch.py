"""Opening JupyterLab on the user's own copy of the notebooks."""

import os
import shutil
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_documents_path

from lab.files import atomic, notebooks, packaged

MOST_UPLOAD = 1 << 30  # bytes; past its default of 10 MB, the server drops an upload without a word


def copy_notebooks(folder: Path) -> None:
    """Copy the notebooks that `folder` lacks. One that is there is the user's, and is never touched."""
    for notebook in notebooks():
        copy = folder / notebook.relative_to(packaged("notebooks"))
        if not os.path.lexists(copy):
            with atomic(copy) as draft:
                shutil.copyfile(notebook, draft)


def launch(folder: Path | None, port: int | None, browser: bool) -> None:
    """Serve the folder until the user stops JupyterLab."""
    folder = (folder or user_documents_path() / "driftlab").resolve()
    copy_notebooks(folder)
    options = [f"--ServerApp.root_dir={folder}", f"--LabApp.default_url=/lab/tree/{quote(notebooks()[0].name)}"]
    options += [f"--ServerApp.tornado_settings={ {'websocket_max_message_size': MOST_UPLOAD} }"]
    options += [] if browser else ["--no-browser"]
    options += [] if port is None else [f"--port={port}"]
    # In a container, root is often the only user.
    options += ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []

    from jupyterlab.labapp import main

    main(options)
