"""A robot's map: reports go in, and updates come out once they are saved."""

import json
from collections.abc import Callable
from dataclasses import replace
from operator import ne
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.changes import Change
from map_clustering_ros.core.clusterer import ClustererState, MapClusterer
from map_clustering_ros.core.graph.layout import Clusters, Layout, Parents
from map_clustering_ros.core.hierarchy import Hierarchy, HierarchyState
from map_clustering_ros.core.results import Level, levels_of
from map_clustering_ros.formats import read_map, write_map
from map_clustering_ros.formats.files import naming
from map_clustering_ros.formats.numbering import numbered_for_messages
from map_clustering_ros.formats.saved_map import with_original_ids
from map_clustering_ros.formats.state_file import StateFile
from map_clustering_ros.live_map.marker_store import MarkerStore
from map_clustering_ros.live_map.reports import Report
from map_clustering_ros.live_map.settings import NodeSettings
from map_clustering_ros.live_map.state_writer import StateWriter

# A power cut can lose a second that was published. Numbers skip ahead so as not to repeat those.
_SKIP_AFTER_CRASH = 10_000
_GENES_PER_SAVE = 400


class Update(NamedTuple):
    """The landmarks that one revision changed. A cluster id of NONE means removed."""

    revision: int
    landmark_ids: Array
    positions: Array
    cluster_ids: Array


class Snapshot(NamedTuple):
    """The whole map at one revision, for another thread to read."""

    revision: int
    frame: str
    landmark_ids: Array
    layout: Layout
    clusters: Clusters
    parents: Parents

    def levels(self) -> tuple[Level, ...]:
        return levels_of(self.landmark_ids, self.layout, self.clusters, self.parents)


class LiveMap:
    def __init__(
        self,
        path: Path,
        settings: NodeSettings,
        log: Callable[[str], None],
        refuse: Callable[[str], None],
    ) -> None:
        """Open and check the files. `start` does the slow part."""
        self.settings, self._refuse = settings, refuse
        with naming(path) as file:
            self.recorder = StateWriter(StateFile(file), log)
            self._facts: dict[str, Any] = dict(self.recorder.file.rows("facts"))
            self.is_new = not self._facts
            self.frame: str = self._facts.get("frame") or settings.map_frame
            if settings.map_frame not in ("", self.frame):
                raise MapError(f"its map is in frame {self.frame!r}, not {settings.map_frame!r}")
        self._resume_settings()
        self._first_map = read_map(settings.map_file) if settings.map_file and self.is_new else None
        skip = _SKIP_AFTER_CRASH * self._facts.get("running", 0)
        self.revision: int = self._facts.get("revision", 0) + skip
        self._updates: list[Update] = []
        self._begin([each + skip for each in json.loads(self._facts.get("next_ids", "[0]"))])

    def _resume_settings(self) -> None:
        """What was changed at run time stays so, unless this start gives it another value."""
        given = json.dumps(self.settings.for_clusterer())
        if not self.is_new:
            now, then = json.loads(given), json.loads(self._facts["given_settings"])
            latest = json.loads(self._facts["settings"])
            self.settings = self.settings.changed(
                **{k: latest[k] for k in now if now[k] == then[k]}
            )
        self._given_settings = given

    def _begin(self, next_ids: list[int]) -> None:
        self.live = MapClusterer(**self.settings.for_clusterer())
        self.live.state.next_id = next_ids[0]
        self._hierarchy = Hierarchy(HierarchyState((), tuple(next_ids[1:])))
        self.store = MarkerStore(
            self.live.graph, self.recorder.journal, self.settings.snap_distance, self._refuse
        )
        self._saved_windows, self._unsaved_genes = 0, set[int]()
        self._saved_parents: dict[tuple[int, int], int] = {}

    def start(self) -> None:
        """Resume the saved map, or take in `map_file`."""
        file, journal = self.recorder.file, self.recorder.journal
        if not self.is_new:
            self.live.configure(**json.loads(self._facts["settings"]))
            self.store.restore(file)
            journal.clear()
            genes = {each: np.frombuffer(blob, "<f4") for each, blob in file.rows("population")}
            levels: dict[int, dict[int, int]] = {}
            for level, cluster, parent in file.rows("parents"):
                self._saved_parents[level, cluster] = levels.setdefault(level, {})[cluster] = parent
            self._hierarchy.state = self._hierarchy.state._replace(parents=tuple(levels.values()))
            ids, assignment = self.live.graph.ids, dict(file.rows("assignments"))
            none = np.zeros(self.live.settings.population_size, "<f4")
            self.live.restore(
                ClustererState(
                    np.array([assignment.get(each, NONE) for each in ids], int),
                    np.arange(len(ids)),
                    np.array(
                        [
                            genes[each] if len(genes.get(each, ())) == len(none) else none
                            for each in ids
                        ]
                    ),
                    self.live.state.next_id,
                    self._hierarchy.state,
                )
            )
            self._saved_windows = self.live.state.windows
        elif self._first_map is not None:
            numbers = numbered_for_messages(self._first_map)
            if self._first_map.source is not None or any(map(ne, numbers, numbers.values())):
                path = Path(self.settings.map_file).expanduser()
                journal["map_file"][path.name,] = (path.read_bytes(),)
            self.store.add_map(self._first_map.renamed(numbers))
            self._first_map = None
        self._note(running=1, given_settings=self._given_settings)
        self.configure(self.settings)
        if self.is_new:
            self._record(self.live.recluster())

    def configure(self, settings: NodeSettings) -> None:
        self.settings = settings
        self.live.configure(**settings.for_clusterer())
        self._note(settings=json.dumps(settings.for_clusterer()))

    @property
    def version(self) -> tuple[object, ...]:
        """Differs whenever a snapshot would: routes change without a revision."""
        return self.revision, self.live.graph.route_count, self.settings

    @property
    def output_frame(self) -> str:
        return self.frame or "map"

    def apply(self, report: Report) -> None:
        self.store.apply(report, self._archive)

    def note_latched(self, stamp: int) -> None:
        """Remember a message that its publisher would send again to a restarted node."""
        self.recorder.journal["latched"][stamp,] = ()

    def commit(self) -> list[Update]:
        """Cluster and save what was applied, and return the updates that may now be published."""
        self._record(self.live.update())
        updates, self._updates = self._updates, []
        return updates

    def snapshot(self) -> Snapshot:
        """Call it right after `commit`."""
        graph = self.live.graph
        ids = np.fromiter(graph.ids, np.int32, len(graph.ids))[graph.present_slots()]
        layout = self.live.layout()
        clusters = layout.measure()
        self.live.set_levels(self._hierarchy.follow(layout, clusters, self.live.settings))
        parents = self._hierarchy.state.parents
        self._save_parents(parents)
        return Snapshot(self.revision, self.output_frame, ids, layout, clusters, parents)

    def reset(self) -> Path | None:
        """Archive the map and start an empty one. Returns the archive."""
        old = self.snapshot()
        if not self._archive():
            raise MapError(f"the map cannot be archived, so it stays: {self.recorder.error}")
        self.revision += 1
        gone = np.full(len(old.landmark_ids), NONE)
        self._updates.append(Update(self.revision, old.landmark_ids, old.layout.positions, gone))
        self.frame = self.settings.map_frame
        self._begin(self._next_ids())
        self.recorder.empty_map()
        self._record(self.live.update())
        return self.recorder.last_archive

    def exporter(self, path: str) -> Callable[[], None]:
        """Writes the map as it is now, with the ids of `map_file`. Any thread may call it."""
        if len(self.live.graph) == 0:
            raise MapError(f"the map is empty, so {path} is left as it is")
        result, frame = self.live.clustering(), self.output_frame
        first_maps = list(self.recorder.file.rows("map_file"))

        def export() -> None:
            graph = result.graph
            for name, content in first_maps:
                graph = with_original_ids(graph, name, content)
            write_map(replace(result, graph=graph), path, frame)

        return export

    def save_population(self, most: int = _GENES_PER_SAVE) -> bool:
        """Save some of the genes that evolved, and return whether more wait.

        They change with every arrival and are cheap to lose, so they are not in each commit.
        """
        graph, state = self.live.graph, self.live.state
        if not self._unsaved_genes and state.windows != self._saved_windows:
            self._unsaved_genes = set(self.live.evolved_since(self._saved_windows).tolist())
            self._saved_windows = state.windows
        for _ in range(min(most, len(self._unsaved_genes))):
            slot = self._unsaved_genes.pop()
            if graph.arrays.present[slot]:
                genes = self.live.export(np.array([slot])).genes[0].astype("<f4").tobytes()
                self.recorder.journal["population"][graph.ids[slot],] = (genes,)
        self.recorder.save()
        return bool(self._unsaved_genes)

    def close(self) -> None:
        for _ in range(2):  # What was waiting, then what has evolved since.
            self.save_population(most=20_000)
        self._note(running=0)
        self.recorder.save(now=True)
        self.recorder.file.close()

    def _next_ids(self) -> list[int]:
        return [self.live.state.next_id, *self._hierarchy.state.next_ids]

    def _save_parents(self, parents: Parents) -> None:
        rows = {(level, k): v for level, each in enumerate(parents) for k, v in each.items()}
        for key, _ in rows.items() ^ self._saved_parents.items():
            self.recorder.journal["parents"][key] = (rows[key],) if key in rows else None
        self._saved_parents = rows
        self._note(next_ids=str(self._next_ids()))
        self.recorder.save()

    def _archive(self) -> bool:
        self._record(self.live.update())
        return self.recorder.archive()

    def _record(self, change: Change) -> None:
        graph, journal = self.live.graph, self.recorder.journal
        for landmark, cluster in change.assignment.items():
            journal["assignments"][landmark,] = (cluster,)
        for landmark in change.removed:
            journal["assignments"][landmark,] = journal["population"][landmark,] = None
        if change:
            self.revision += 1
            kept = list(dict.fromkeys([*change.assignment, *change.moved]))
            slots = [graph.slots[landmark] for landmark in kept]
            positions, cluster_ids = (
                graph.arrays.position[slots],
                self.live.export(np.array(slots, int)).cluster_ids,
            )
            if change.removed:
                last = [self.store.last_positions[cast(int, each)] for each in change.removed]
                positions = np.concatenate((positions, last))
                cluster_ids = np.concatenate((cluster_ids, np.full(len(last), NONE)))
            ids = np.array(kept + change.removed)
            self._updates.append(Update(self.revision, ids, positions, cluster_ids))
        self.store.last_positions.clear()
        self._note(revision=self.revision, next_ids=str(self._next_ids()), frame=self.frame)
        self.recorder.save()

    def _note(self, **facts: Any) -> None:
        for name, value in facts.items():
            if self._facts.get(name) != value:
                self._facts[name] = value
                self.recorder.journal["facts"][name,] = (value,)
