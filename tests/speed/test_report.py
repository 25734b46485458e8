import pytest

from benchmarks.speed import __main__ as command
from benchmarks.speed.calls import require
from benchmarks.speed.cases import measure
from benchmarks.speed.report import Amount, Feature, at_most, faster, has_failed, tables, within
from benchmarks.speed.stores import Plan


@pytest.mark.parametrize(
    ("ours", "peer", "unit", "ratio", "met"),
    [
        (20, 60, "ms", "3.00×", "yes"),
        (60, 20, "ms", "0.33×", "**no**"),
        (60, 20, "files/s", "3.00×", "yes"),
        (59, 20, "files/s", "2.95×", "**no**"),
    ],
)
def test_faster_means_less_time_or_a_higher_rate(ours, peer, unit, ratio, met):
    row = faster("work", Amount(ours, unit), Amount(peer, unit), 3)
    assert (row.ratio, row.met) == (ratio, met)


def test_a_limit_is_met_up_to_its_value():
    assert [at_most("work", Amount(value, "ms"), 150).met for value in (150, 150.1)] == ["yes", "**no**"]
    rows = [within("work", Amount(value, "ms"), Amount(10, "ms"), 2) for value in (20, 21)]
    assert [row.met for row in rows] == ["yes", "**no**"]


def test_targets_come_first_and_a_cell_stays_one_cell():
    rows = [
        Feature("a|b", "two\nlines", "1 ms"),
        faster("search", Amount(25, "ms"), Amount(1250, "ms", "peer")),
    ]
    targets, features = tables(rows).split("\n\n")
    assert targets.splitlines()[2:] == ["| search | 25.0 ms | 1,250 ms (peer) | 50.00× |  |  |"]
    assert features.splitlines()[2:] == ["| a\\|b | two lines | 1 ms |  |  |"]


def test_a_wrong_answer_gets_no_time_and_spares_the_other_case():
    times = iter([0.2, 0.1, 0.6, 9])
    attempts = {"small": lambda: require(False, "matches"), "large": lambda: next(times)}
    row = measure("work", attempts, lambda attempt: attempt())
    assert (row.small_time, row.large_time) == ("**failed**: Expected matches.", "200 ms")
    assert has_failed(row)


def test_a_part_that_fails_keeps_its_earlier_rows(monkeypatch):
    def part(plan):
        yield at_most("first", Amount(1, "s"), 3)
        raise SystemExit("The service did not become ready.")

    monkeypatch.setitem(command.PARTS, "start", part)
    assert [has_failed(row) for row in command.run_part("start", Plan())] == [False, True]
