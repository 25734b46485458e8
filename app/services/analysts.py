"""Where a request's image is analysed: in the server's own process if that is free, or else in a helper.

Half of an analysis holds the interpreter lock, so threads alone cannot fill a second core.
"""

import threading
from functools import cache, partial

from app.cores import usable_cores
from app.services.analysis import Analysis, HintJson, analyse
from app.services.pool import Pool
from app.services.scale import Scale
from app.vision.networks import Networks
from app.vision.specimens import Subject

# The server reads, ranks and answers for all of them, which fills its own core at about this many.
MAX_HELPERS = 7


class Analysts:
    """Helpers start when requests first overlap, so one user at a time pays for none."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self._busy_here = threading.Lock()
        helpers = min(usable_cores() - 1, MAX_HELPERS)
        self._helpers = Pool(helpers) if helpers else None
        # Each helper has its next image waiting, or it would idle while its last one is ranked.
        self.capacity = 1 + 2 * helpers

    def analyse(self, data: bytes, subject: Subject, scale: Scale | None, hint: HintJson | None) -> Analysis:
        if self._helpers and self._busy_here.locked():
            return self._helpers.start(partial(analyse_in_helper, data, subject, scale, hint))()
        with self._busy_here:
            return analyse(data, subject, scale, hint, self._networks)

    def close(self) -> None:
        if self._helpers:
            self._helpers.close()


_helpers_networks = cache(Networks)


def analyse_in_helper(data: bytes, subject: Subject, scale: Scale | None, hint: HintJson | None) -> Analysis:
    return analyse(data, subject, scale, hint, _helpers_networks())
