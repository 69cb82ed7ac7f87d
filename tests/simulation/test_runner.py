"""A long run names each failure, and tells how far it has got."""

from collections import Counter

from tests.simulation import runner


def judge(number):
    if number == 3:
        raise KeyError("a crash")
    return ["five is wrong"] if number == 5 else [], Counter(events=2)


def test_a_failure_or_a_crash_is_named_and_the_other_cases_still_run(capsys, monkeypatch):
    monkeypatch.setattr(runner, "PROGRESS_EVERY", 4)
    assert runner.run_all(judge, range(8)) == 2
    printed = capsys.readouterr().out
    assert "judge(3) raised" in printed
    assert "KeyError: 'a crash'" in printed
    assert "4 of 8 done" in printed
    assert printed.index("five is wrong") < printed.index("8 of 8 done, 2 failed")
    assert "14 events\n6 passed, 2 failed" in printed
