import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from app.errors import NotAnImage
from app.services import analysts
from app.services.scale import Scale
from app.vision.networks import Networks
from tests.support import blob


def test_an_image_that_arrives_during_another_goes_to_a_helper_and_gets_the_same_answer(monkeypatch):
    started, release, real = threading.Event(), threading.Event(), analysts.analyse

    def held_up(*arguments):
        started.set()
        assert release.wait(60)
        return real(*arguments)

    monkeypatch.setattr(analysts, "analyse", held_up)  # in this process only
    monkeypatch.setattr(analysts, "usable_cores", lambda: 2)
    asked = (blob(), "diatom", Scale(0.1, "typed"), None)
    with closing(analysts.Analysts(Networks())) as team, ThreadPoolExecutor() as threads:
        first = threads.submit(team.analyse, *asked)
        assert started.wait(60)
        helped = team.analyse(*asked)
        with pytest.raises(NotAnImage):
            team.analyse(b"words", "diatom", None, None)
        release.set()
        own = first.result()
    assert helped.picture == own.picture
    assert helped.specimens[0]["length_um"] > 0
    np.testing.assert_equal(helped.specimens, own.specimens)
