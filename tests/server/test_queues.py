import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from studio.server.failures import Stopped
from studio.server.jobs.queues import FairQueue
from studio.server.visitors.limits import Busy, Limits, Rate


def order_of_service(jobs):
    """Queues (visitor, address) jobs in turn behind a running one, and returns the visitors as they were served."""
    queue = FairQueue(1, Limits())
    served = []

    def job(visitor, address):
        with queue.slot(visitor, address):
            served.append(visitor)

    with ThreadPoolExecutor(len(jobs)) as pool, queue.slot("first", "elsewhere"):
        for count, each in enumerate(jobs, 2):
            pool.submit(job, *each)
            while len(queue) < count:
                time.sleep(0.001)
    return "".join(served)


def test_visitors_take_turns():
    assert order_of_service([(visitor, "home") for visitor in "aaabbc"]) == "abcaba"


def test_fresh_cookies_do_not_push_past_another_address():
    assert order_of_service([*((visitor, "one") for visitor in "abcd"), ("Z", "two")]) == "aZbcd"


@pytest.mark.parametrize(
    ("limit", "visitor", "address", "message"),
    [
        ("waiting_per_visitor", "a", "one", "earlier jobs"),
        ("waiting_per_address", "b", "one", "queue is full"),
        ("waiting", "b", "two", "queue is full"),
    ],
)
def test_a_full_queue_says_busy(limit, visitor, address, message):
    queue = FairQueue(1, Limits(**{limit: 1}))

    def wait():
        with queue.slot("a", "one"):
            pass

    with ThreadPoolExecutor() as pool, queue.slot("first", "elsewhere"):
        pool.submit(wait)
        while len(queue) < 2:
            time.sleep(0.001)
        with pytest.raises(Busy, match=message), queue.slot(visitor, address):
            pass


def test_rate_is_per_visitor_and_per_address_and_recovers(monkeypatch):
    rate = Rate(2, 2, "jobs")
    for visitor in "aabb":
        rate.spend(visitor, "one")
    with pytest.raises(Busy, match="2 jobs a minute"):
        rate.spend("a", "two")
    with pytest.raises(Busy, match="4 jobs a minute"):
        rate.spend("c", "one")
    later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later)
    rate.spend("a", "one")


def test_tuning_and_a_stalled_stream_block_no_speech(engine, hosted):
    a, b, c = hosted(engine, "abc")
    host = a.host
    tuner = threading.Thread(target=a.adapt, args=([],))
    tuner.start()
    assert engine.tuning.wait(10)
    streams = [each.stream("One. Two") for each in (a, b)]
    assert [next(stream).text for stream in streams] == ["One", "One"]
    assert len(host.speech) == 0
    assert a.speak("Hi").text == c.speak("Hi").text == "Hi"
    assert len(host.tuning) == 1
    engine.finish_tuning.set()
    tuner.join()


def test_a_waiting_job_hears_its_place_and_stops_before_its_slot(engine, hosted):
    first, second, third = hosted(engine, "abc")
    places = []
    third_places = []

    def stop(place):
        third_places.append(place)
        raise Stopped

    with ThreadPoolExecutor() as pool:
        pool.submit(first.adapt, [])
        assert engine.tuning.wait(10)
        pool.submit(replace(second, waiting=places.append).adapt, [])
        while not places:
            time.sleep(0.001)
        with pytest.raises(Stopped):
            replace(third, waiting=stop).adapt([])
        assert third_places == [2] and first.host.queued == 2
        engine.finish_tuning.set()
    assert set(places[:-1]) == {1} and places[-1] == 0 and first.host.queued == 0
