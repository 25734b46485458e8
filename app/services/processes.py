"""Helper processes that never outlive their parent."""

import multiprocessing
import os
import signal
import threading

# Forking a process that has threads and open connections is unsafe, and Windows cannot.
SPAWN = multiprocessing.get_context("spawn")
# Half a search's claim on a core. Much lower, and a machine busy with other work would starve the helper.
NICENESS = 3


def become_helper() -> None:
    """Run first in a child: give way to searches, leave Ctrl-C to the parent, and end when it does."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
