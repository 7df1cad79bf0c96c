"""Copies from three subscriptions, and the history that a latched publisher sends again."""

import pytest

from map_clustering_ros.live_map import latched_history
from map_clustering_ros.live_map.deduplication import PATIENCE, Deduplicator, Grade
from map_clustering_ros.live_map.latched_history import History, Marks
from map_clustering_ros.live_map.messages import Message


def sent(numbers, first_stamp=1000, step=1, name="a", numbered=True):
    return [
        Message(
            "landmarks",
            f"{name}{n}".encode(),
            0.0,
            first_stamp + step * n,
            n if numbered else None,
            True,
        )
        for n in numbers
    ]


def marks_of(messages, namespaces=()):
    marks = Marks({})
    for message in messages:
        marks.note(message, namespaces)
    return list(marks.by_row.values())


def passed(marks, messages, namespaces=()):
    history = History(marks, namespaces)
    at_once = [each for message in messages for each in history.put(message)]
    return at_once, history.take_overdue(latched_history.PATIENCE + 1)


def test_a_copy_that_overtook_is_held_for_the_one_that_comes_in_order():
    stream, messages = Deduplicator(History((), ()), lambda: Grade.LATCHED), sent(range(1, 4))
    stream.put(Grade.LOSSY, messages[2])
    assert stream.take(1.0) == []
    for message in messages:
        stream.put(Grade.LATCHED, message)
    stream.put(Grade.RELIABLE, messages[2])
    assert (stream.take(1.0), stream.is_holding) == (messages, False)


def test_a_publisher_below_the_best_waits_once_at_most():
    stream, messages = Deduplicator(History((), ()), lambda: Grade.LATCHED), sent(range(7, 10))
    for message in messages[:2]:
        stream.put(Grade.RELIABLE, message)
    assert (stream.take(1.0), stream.take(PATIENCE + 1)) == ([], messages[:2])
    stream.put(Grade.LOSSY, messages[2])
    assert stream.take(PATIENCE + 1) == messages[2:]


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("step", [1, -1])
def test_a_history_is_skipped_as_far_as_it_was_applied(numbered, step):
    messages = sent(range(1, 3001), 10_000, step, numbered=numbered)
    marks = marks_of(messages[:2990])
    assert len(marks) == (1 if numbered else latched_history.MOST_MARKS)
    assert passed(marks, messages) == (messages[2990:], [])


def test_two_publishers_histories_are_skipped_together():
    both = [
        each
        for pair in zip(sent(range(1, 50)), sent(range(1, 50), 1500, name="b"), strict=True)
        for each in pair
    ]
    assert passed(marks_of(both), both) == ([], [])


def test_a_new_publisher_whose_clock_is_behind_is_heard():
    new = sent(range(1, 5), 1020, name="b")
    assert passed(marks_of(sent(range(1, 100))), new) == ([], new)


def test_a_history_is_read_again_for_more_namespaces_only():
    messages = sent(range(1, 5))
    marks = marks_of(messages, ["a", "b"])
    assert passed(marks, messages, ["b"]) == ([], [])
    for wider in ((), ["a", "c"]):
        again = [each._replace(read_before=["a", "b"]) for each in messages]
        assert passed(marks, messages, wider) == (again, [])
