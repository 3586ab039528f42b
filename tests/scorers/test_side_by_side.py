import threading

import pytest
import torch

from konkyo.scorers._standard.tagger import side_by_side


@pytest.fixture(params=[1, 4])
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


def endless(progress):
    while True:
        progress("", 0.5)


def test_outcomes_come_in_order_and_progress_from_the_callers_thread(threads):
    reports = []
    pieces = [lambda progress, n=n: progress("", 1) or (n, torch.get_num_threads()) for n in range(2)]
    outcomes = side_by_side(pieces, "Work", lambda *report: reports.append((threading.get_ident(), *report)))
    assert outcomes == [(0, max(1, threads // 2)), (1, max(1, threads // 2))]
    assert reports[-1] == (threading.get_ident(), "Work", 1)
    assert torch.get_num_threads() == threads


def test_a_failure_stops_the_others(threads):
    with pytest.raises(ZeroDivisionError):
        side_by_side([lambda progress: 1 / 0, endless], "Work", lambda *report: None)
    assert torch.get_num_threads() == threads


def test_an_interruption_stops_them_all(threads):
    def interrupt(task, done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        side_by_side([endless, endless], "Work", interrupt)
