"""The live map beside the manual's rules, under several publishers, restarts and clock steps."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from plain_map import PlainMap
from sending import Robot, clear, described, gone, lines, route, sphere

from map_clustering_ros import read_map
from map_clustering_ros.live_map.deduplication import Deduplicator, Grade
from map_clustering_ros.live_map.latched_history import History
from map_clustering_ros.live_map.messages import Message
from map_clustering_ros.ros.clustering_node.marker_writer import serialized

IDS, NAMES = st.integers(0, 4), st.sampled_from(["a", "b"])
PAIRS = st.lists(IDS, min_size=2, max_size=2, unique=True)


def spot(landmark, number, off=0.0):
    """Each landmark has two spots of its own."""
    return float(landmark), float(number), off


POINTS = st.builds(spot, IDS, st.integers(0, 1), st.sampled_from([0.0, 0.0, 0.0005]))
LANDMARKS = st.builds(
    lambda ns, i, n: (ns, "landmark", i, spot(i, n)), NAMES, IDS, st.integers(0, 1)
)
MARKERS = st.one_of(
    LANDMARKS,
    LANDMARKS.map(tuple),
    st.tuples(NAMES, st.just("delete"), IDS),
    st.tuples(st.sampled_from(["", "a", "lines"]), st.just("clear")),
    st.builds(
        lambda ns, kind, ends, one_way: (ns, kind, *ends, one_way),
        st.sampled_from(["a", "b", "routes"]),
        st.sampled_from(["route", "route", "route", "unroute"]),
        PAIRS,
        st.booleans(),
    ),
    st.tuples(
        st.sampled_from(["a", "lines", "lines"]),
        st.just("line"),
        st.integers(0, 1),
        st.lists(st.tuples(POINTS, POINTS), max_size=4),
    ),
)


def as_fields(ns, kind, *rest):
    match kind:
        case "clear":
            return clear(ns)
        case "delete":
            return gone(sphere(rest[0], (), ns))
        case "landmark":
            return sphere(*rest, ns)
        case "line":
            return lines(rest[0], [point for segment in rest[1] for point in segment], ns)
    return route(*rest, ns) if kind == "route" else gone(route(*rest, ns))


@dataclass
class Publisher:
    topic: str
    grade: Grade
    clock: int
    history: list = field(default_factory=list)


class Network(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.plain = tempfile.TemporaryDirectory(), PlainMap()
        self.robot = Robot(Path(self.folder.name, "state.db"), cluster_size=2, population_size=4)
        self.publishers = [
            Publisher("landmarks", Grade.LATCHED, 10**12),
            Publisher("landmarks", Grade.RELIABLE, 2 * 10**12),
            Publisher("routes", Grade.LATCHED, 3 * 10**12),
        ]
        self._subscribe()

    def _subscribe(self):
        marks = self.robot.map.marks.by_row.values()
        self.streams = {
            topic: Deduplicator(
                History([m for m in marks if m.topic == topic], ()), lambda: Grade.LATCHED
            )
            for topic in ("landmarks", "routes")
        }

    def _serve(self):
        for _ in range(3):
            for stream in self.streams.values():
                self.robot.backlog.extend(stream.take(self.robot.now))
            self.robot.serve(5.0)

    @rule(
        sender=st.integers(0, 2),
        is_snapshot=st.booleans(),
        markers=st.lists(MARKERS, min_size=1, max_size=8),
        order=st.permutations(list(Grade)),
    )
    def send(self, sender, is_snapshot, markers, order):
        publisher, markers = self.publishers[sender], [("", "clear")] * is_snapshot + markers
        publisher.clock += 1001
        data = serialized([as_fields(*each) for each in markers])
        message = Message(
            publisher.topic, data, self.robot.now, publisher.clock, len(publisher.history) + 1
        )
        publisher.history.append(message)
        for grade in order:
            if grade <= publisher.grade:
                self.streams[publisher.topic].put(
                    grade, message._replace(is_latched=grade is Grade.LATCHED)
                )
        self.plain.apply(publisher.topic, markers)
        self._serve()

    @rule(sender=st.integers(0, 2), step=st.sampled_from([-(10**11), -2500, 10**11]))
    def step_a_clock(self, sender, step):
        self.publishers[sender].clock += step

    @rule(place_radius=st.sampled_from([0.0, 1.2]))
    def restart(self, place_radius):
        is_same = place_radius == self.robot.map.settings.place_radius
        news = self.robot.restart(place_radius=place_radius)
        assert not (is_same and news)
        self._subscribe()
        for publisher in self.publishers:
            for message in publisher.history if publisher.grade is Grade.LATCHED else ():
                again = message._replace(received=self.robot.now, is_latched=True)
                self.streams[publisher.topic].put(Grade.LATCHED, again)
        self._serve()

    @invariant()
    def the_map_and_its_file_are_as_the_rules_say(self):
        expected = self.plain.positions, self.plain.arcs()
        assert described(self.robot.graph) == expected
        assert described(read_map(self.robot.path)) == expected
        assert self.robot.cluster_of == self.robot.map.live.clustering().assignment

    def teardown(self):
        for topic in self.streams:
            self.robot.send(clear(), topic=topic)
        store = self.robot.map.store
        assert (self.robot.graph.slots, store.waiting_routes, store.claims.names) == ({}, 0, {})
        self.robot.map.close()
        self.folder.cleanup()


TestNetwork = Network.TestCase
TestNetwork.settings = settings(max_examples=60, stateful_step_count=25)
