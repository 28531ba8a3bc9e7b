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
        rate.count(visitor, "one")
    with pytest.raises(Busy, match="2 jobs a minute"):
        rate.count("a", "two")
    with pytest.raises(Busy, match="4 jobs a minute"):
        rate.count("c", "one")
    later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later)
    rate.count("a", "one")


def test_tuning_and_a_stalled_stream_block_no_speech(engine, hosted, wav):
    ann, bob, cat = hosted(engine, "abc")
    tuning = engine.hold("tune")
    with ThreadPoolExecutor() as pool:
        tuned = pool.submit(ann.adapt, [wav(3)])
        tuning.wait_until_reached()
        streams = [each.stream("One. Two.") for each in (ann, bob)]
        assert [next(stream).spoken for stream in streams] == ["One.", "One."]
        assert len(ann.host.speech_queue) == 0
        assert ann.speak("Hi.").spoken == cat.speak("Hi.").spoken == "Hi."
        assert len(ann.host.tuning_queue) == 1
        tuning.release()
    assert tuned.result().name == "My voice"


def test_a_waiting_job_hears_its_place_and_stops_before_its_slot(engine, hosted, wav, wait_until):
    first, second, third = hosted(engine, "abc")
    clips = [wav(3)]
    tuning = engine.hold("tune")
    second_places = []
    third_places = []

    def stop(place):
        third_places.append(place)
        raise Stopped

    with ThreadPoolExecutor() as pool:
        pool.submit(first.adapt, clips)
        tuning.wait_until_reached()
        pool.submit(replace(second, waiting=second_places.append).adapt, clips)
        wait_until(lambda: second_places)
        with pytest.raises(Stopped):
            replace(third, waiting=stop).adapt(clips)
        assert third_places == [2]
        assert first.host.queued == 2
        tuning.release()
    assert set(second_places[:-1]) == {1}
    assert second_places[-1] == 0
    assert first.host.queued == 0
