import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from studio.core.progress import Progress
from studio.runtime.device import CPU
from studio.runtime.threads import side_by_side, torch_threads


def in_a_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.fixture
def four_threads():
    usual = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(usual)


def test_a_number_of_threads_holds_for_the_caller_alone(four_threads):
    with torch_threads(1):
        assert (torch.get_num_threads(), in_a_new_thread(torch.get_num_threads)) == (1, 4)
    assert (torch.get_num_threads(), in_a_new_thread(torch.get_num_threads)) == (4, 4)


def test_jobs_share_the_cores_and_report_in_the_callers_thread(four_threads):
    both = threading.Barrier(2, timeout=30)
    reports = []

    def job(progress):
        both.wait()
        progress(Progress(1, "Done"))
        return torch.get_num_threads()

    assert side_by_side([job, job], lambda index, _: reports.append((index, threading.get_ident())), CPU) == [2, 2]
    assert sorted(reports) == [(0, threading.get_ident()), (1, threading.get_ident())]


def test_an_error_in_the_report_stops_every_job(four_threads):
    def endless(progress):
        while True:
            progress(Progress(0, "Working"))

    with pytest.raises(ZeroDivisionError):
        side_by_side([endless, endless], lambda *_: 1 / 0, CPU)


def test_a_jobs_error_reaches_the_caller(four_threads):
    with pytest.raises(ZeroDivisionError):
        side_by_side([lambda _: 1, lambda _: 1 / 0], print, CPU)


@pytest.mark.slow
def test_the_studio_leaves_the_environment_alone():
    code = (
        "import os, torch; before = dict(os.environ); import studio; studio.Studio('cpu'); assert os.environ == before"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
