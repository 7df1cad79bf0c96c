"""A robot's map: reports go in, and updates come out once they are saved."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import asdict, replace
from operator import ne
from pathlib import Path

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.clusterer import MapClusterer, warm_up_search
from map_clustering_ros.core.events import Event
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.hierarchy import HierarchyState
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.formats import read_map
from map_clustering_ros.formats.files import naming
from map_clustering_ros.formats.numbering import numbered_for_messages
from map_clustering_ros.formats.state_file import StateFile
from map_clustering_ros.formats.state_tables import SavedMap
from map_clustering_ros.live_map import resuming
from map_clustering_ros.live_map.archiving import digest_of
from map_clustering_ros.live_map.export import Export
from map_clustering_ros.live_map.latched_history import Marks
from map_clustering_ros.live_map.map_saver import MapSaver
from map_clustering_ros.live_map.marker_store import MarkerStore
from map_clustering_ros.live_map.messages import Message, packed, unpacked
from map_clustering_ros.live_map.replica import Update
from map_clustering_ros.live_map.reports import Report
from map_clustering_ros.live_map.settings import MAX_CLASSIC_LANDMARKS, NodeSettings
from map_clustering_ros.live_map.state_writer import StateWriter

# A power cut can lose a second that was published. Numbers skip ahead so as not to repeat those.
_SKIP_AFTER_CRASH = 10_000
_MOST_TO_RECONFIGURE_AT_ONCE = 500  # Landmarks. A larger map is searched anew on another thread.
_NO_SEARCH = ("engine", "population_size", "effort", "stability", "niching", "seed", "warm_start")


class LiveMap:
    """One thread at a time may use it. Until `start` returns, another may call `close`."""

    def __init__(
        self,
        path: Path,
        settings: NodeSettings,
        log: Callable[[str], None],
        refuse: Callable[[str], None],
    ) -> None:
        """Open and check the files. `start` does the slow part."""
        self.settings, self._refuse, self._is_open = settings, refuse, False
        # A bad map_file must leave no new state file behind.
        self._first_map = _map_file(settings) if not path.exists() else None
        with naming(path) as file:
            state_file = StateFile(file)
            rows = state_file.take_rows()
            self.writer, self._saved = StateWriter(state_file, rows, log), SavedMap.of(rows)
            self.is_new = self.writer.fact("settings") is None
            self._resume_frame()
        if not self.is_new:
            self.settings = resuming.resumed_settings(
                settings, self.writer.fact("given_settings"), self.writer.fact("settings")
            )
        elif self._first_map is None:
            self._first_map = _map_file(settings)
        self._given_settings = json.dumps(settings.for_clusterer())
        self.marks = Marks(self.writer.rows["latched"])
        self._skip = _SKIP_AFTER_CRASH * self.writer.fact("running", 0)
        self.revision: int = self.writer.fact("revision", 0) + self._skip
        self._updates: list[Update] = []
        self._is_reconfiguring = False
        self._warm = {(self.settings.engine, self.settings.niching)}  # Their kernels are loaded.

    def _resume_frame(self) -> None:
        given, is_empty = self.settings.map_frame, self._saved.is_empty()
        self.frame: str = given if is_empty else self.writer.fact("frame") or given
        if given not in ("", self.frame):
            raise MapError(f"its map is in frame {self.frame!r}, not {given!r}")
        if is_empty and self.writer.fact("map_frame", self.writer.fact("frame")) != given:
            self.writer.empty("latched")  # What was refused for its frame may now be taken.

    def pending(self) -> list[Message]:
        """What the last run had received and not yet applied."""
        return [each for row in self.writer.rows["pending"].values() for each in unpacked(*row)]

    def start(self) -> None:
        """Load the saved map, or `map_file`. This writes nothing; `open` follows it."""
        fact, saved = self.writer.fact, self._saved
        self._levels = resuming.levels_from(fact("levels", "[[], []]"), self._skip)
        if self._first_map is None:
            settings = resuming.settings_from(fact("clustered_with", self._given_settings))
            next_id = fact("next_id", 0) + self._skip
            has_keys = fact("has_sort_keys", False) and settings["engine"] == "memetic"
            self.live = resuming.restored(saved, settings, next_id, self._levels, has_keys)
            self._published = saved.landmarks[saved.slots()]
            self.live.configure(**asdict(self._settings_for(self.live.graph)))
        else:
            numbers = numbered_for_messages(self._first_map)
            graph = self._first_map.renamed(numbers)
            self._saved = SavedMap(claims=resuming.claims_of_map_file(graph))
            saved_clusters = resuming.clusters_in(self.settings.map_file, self._first_map)
            start = {numbers[landmark]: cluster for landmark, cluster in saved_clusters.items()}
            self.live = MapClusterer(graph, start or None, **asdict(self._settings_for(graph)))
            self._published = saved.landmarks
            if not start:
                for _ in self.live.reclustering():  # `recluster` would take the first events.
                    pass
        self.store = self._new_store(self._saved, self.writer.rows["sources"])

    def open(self) -> None:
        """Have the next `commit` save the whole map, and return it."""
        first, self._first_map, self._saved = self._first_map, None, SavedMap()
        if first is not None:
            numbers = numbered_for_messages(first)
            if first.source is not None or any(map(ne, numbers, numbers.values())):
                path = Path(self.settings.map_file).expanduser()
                self.writer.put("map_file", path.name, (path.read_bytes(),))
        self.writer.note(
            running=1,
            has_sort_keys=0,
            given_settings=self._given_settings,
            settings=json.dumps(self.settings.for_clusterer()),
            map_frame=self.settings.map_frame,
        )
        self._is_open = True
        self._begin(self._published, self._levels)
        del self._published

    @property
    def output_frame(self) -> str:
        return self.frame or "map"

    def count_cleared_by(self, report: Report) -> int:
        return len(self.store.claims.cleared_by(report))

    def would_be_replaced_by(self, report: Report) -> bool:
        return self.store.would_replace_map(report)

    def apply(self, report: Report | None, messages: Sequence[Message] = ()) -> None:
        if report:
            self.store.apply(report, self._archive)
        for message in messages:
            if message.is_latched:
                for row, mark in self.marks.note(message, self.settings.namespaces).items():
                    self.writer.put("latched", row, mark)

    def search(self) -> None:
        """Cluster what was applied."""
        if self.live.settings.engine == "classic" and len(self.live.graph) > MAX_CLASSIC_LANDMARKS:
            self.live.configure(engine="memetic")
        change = self.live.update()
        if change.slots or change.routes:
            slots, routes = np.array([*change.slots], int), np.array([*change.routes], int)
            self._record(slots, routes, change.events)

    def commit(self) -> list[Update]:
        """Save what was searched, and return the updates that may now be published."""
        self._saver.put_changes()
        self.writer.note(revision=self.revision, frame=self.frame)
        self.writer.save()
        updates, self._updates = self._updates, []
        return updates

    def configure(self, settings: NodeSettings, helper: Executor) -> Iterator["Future[None]"]:
        """Yields what to wait for. Meanwhile the map is served under the former settings."""
        self.settings = settings
        self.writer.note(settings=json.dumps(settings.for_clusterer()))
        while not self._is_reconfiguring:
            live, wanted = self.live, self._settings_for(self.live.graph)
            if wanted == live.settings:
                break
            if (wanted.engine, wanted.niching) not in self._warm:
                self._warm.add((wanted.engine, wanted.niching))
                self._is_reconfiguring = True
                yield helper.submit(warm_up_search, wanted)
                self._is_reconfiguring = False
                continue
            at_once = replace(live.settings, **{name: getattr(wanted, name) for name in _NO_SEARCH})
            if wanted == at_once or len(live.graph) <= _MOST_TO_RECONFIGURE_AT_ONCE:
                live.configure(**asdict(wanted))
                continue
            search, self._is_reconfiguring = live.detached_search(), True
            yield helper.submit(search.configure, wanted)
            self._is_reconfiguring = False
            if live is self.live:
                live.attach_search(search)

    @property
    def is_reconfiguring(self) -> bool:
        return self._is_reconfiguring

    def set_levels(self, levels: HierarchyState, text: str) -> None:
        """Take the upper levels from a replica. `text` is their `levels_text`."""
        self.live.set_levels(levels)
        self.writer.note(levels=text)

    def reset(self) -> Path | None:
        """Archive the map and start an empty one. Returns the archive, unless it was empty."""
        is_empty = not (len(self.live.graph) or self.store.waiting_routes)
        if not self._archive():
            raise MapError(f"the map cannot be archived, so it stays: {self.writer.error}")
        former, next_id = self._saver.landmarks.used(), self.live.state.next_id
        self.live = MapClusterer(**self.settings.for_clusterer())
        self.live.state.next_id, self.frame = next_id, self.settings.map_frame
        self.store = self._new_store(SavedMap(), {})
        self.writer.empty("sources", "map_file")
        self._begin(former[:0], HierarchyState())
        gone = former[former["cluster"] != NONE]
        retired = [Event("retired", each) for each in np.unique(gone["cluster"]).tolist()]
        gone["cluster"], self.revision = NONE, self.revision + 1
        self._updates[-1] = self._updates[-1]._replace(
            revision=self.revision, news=gone, events=retired
        )
        return None if is_empty else self.writer.last_archive

    def export(self, path: str) -> Export:
        if len(self.live.graph) == 0:
            raise MapError(f"the map is empty, so {path} is left as it is")
        map_files = dict(self.writer.rows["map_file"])
        return Export(self.live.clustering(), path, self.output_frame, map_files)

    def tidy_up(self, most_pages: int) -> bool:
        """What can wait for an idle moment after a `commit`. Returns whether more waits."""
        if self.writer.reopen_if_lost():
            self._saver.start_over()
            self._saver.put_changes()
        more_waits = self._saver.put_population(most_pages)
        self.writer.save()
        self.writer.file.checkpoint()
        return more_waits

    def forget_pending(self) -> None:
        self.writer.put("pending", 0, None)

    def close(self, pending: Sequence[Message] = ()) -> None:
        """`pending` is applied after the next start."""
        self.apply(None, pending)
        self.writer.put("pending", 0, packed(pending) if pending else None)
        if self._is_open:
            self.writer.note(running=0)
            for _ in range(2):  # What was waiting, then what has evolved since.
                self.tidy_up(most_pages=500)
        else:
            self.writer.reopen_if_lost()
        self.writer.save(now=True)
        self.writer.file.close()

    def _settings_for(self, graph: MapGraph) -> Settings:
        settings = Settings(**self.settings.for_clusterer())
        if len(graph) > MAX_CLASSIC_LANDMARKS:
            return replace(settings, engine="memetic")
        return settings

    def _new_store(self, saved: SavedMap, sources: dict[int, tuple[str, str]]) -> MarkerStore:
        return MarkerStore(self.live, saved, sources, self.settings.snap_distance, self._refuse)

    def _begin(self, published: Array, levels: HierarchyState) -> None:
        """`published` has the landmarks of the first slots, as they were before."""
        events = self.live.update().events
        self.live.set_levels(levels)
        self._saver = MapSaver(self.writer, self.live, self.store, published)
        graph = self.live.graph
        routes = np.arange(len(graph.arrays.arc_end) // 2)
        self._record(np.arange(len(graph.ids)), routes, events, levels)

    def _record(
        self, slots: Array, routes: Array, events: list[Event], levels: HierarchyState | None = None
    ) -> None:
        landmarks, news = self._saver.follow(slots)
        self.revision += len(news) > 0
        ends = self.live.graph.arrays.arc_end.reshape(-1, 2)[routes]
        head = self.revision, self.output_frame, self.live.settings
        self._updates.append(Update(*head, news, slots, landmarks, routes, ends, events, levels))

    def _archive(self) -> bool:
        self.search()
        if not (len(self.live.graph) or self.store.waiting_routes):
            return True
        if self.writer.reopen_if_lost():
            self._saver.start_over()
        self._saver.put_changes()
        self.writer.note(revision=self.revision, frame=self.frame)
        return self.writer.archive(digest_of(self.live.graph))


def _map_file(settings: NodeSettings) -> MapGraph | None:
    return read_map(settings.map_file) if settings.map_file else None
