"""Keeping the state file in step with a clusterer and its marker store."""

import json
from dataclasses import asdict

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.clusterer import MapClusterer
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.formats.state_tables import NO_LANDMARK, PAGED, rows_per_page
from map_clustering_ros.live_map.marker_store import MarkerStore
from map_clustering_ros.live_map.paged_table import PagedTable
from map_clustering_ros.live_map.state_writer import StateWriter


class MapSaver:
    def __init__(
        self, writer: StateWriter, live: MapClusterer, store: MarkerStore, published: Array
    ) -> None:
        self._writer, self._live, self._store = writer, live, store
        self.landmarks = PagedTable(published, NO_LANDMARK)  # As last published.
        self._tables = {
            "landmarks": self.landmarks,
            "claims": store.claims.table,
            "segments": store.lines.table,
        }
        self._settings: Settings | None = None
        self._searches = 0
        self._unsaved_genes: set[int] = set()  # Pages.
        self.start_over()

    def start_over(self) -> None:
        """Write all of the map with the next save."""
        self._writer.empty(*PAGED)
        for table in self._tables.values():
            table.mark_unsaved()
        self._settings = None

    def follow(self, slots: Array) -> tuple[Array, Array]:
        """Returns the rows of these slots, and of them those that are news to the public."""
        graph, table = self._live.graph, self.landmarks
        table.extend_to(len(graph.ids))
        former, landmarks = table.rows[slots], np.empty(len(slots), NO_LANDMARK.dtype)
        state, positions = self._live.export(slots), graph.arrays.position[slots]
        landmarks["id"], landmarks["position"] = self._store.landmarks.ids[slots], positions
        landmarks["cluster"], landmarks["founder"] = state.cluster_ids, state.founders
        table.write(slots, landmarks)
        has_moved = (former["position"] != positions).any(axis=1) & (state.cluster_ids != NONE)
        return landmarks, landmarks[has_moved | (former["cluster"] != state.cluster_ids)]

    def put_changes(self) -> None:
        writer, names = self._writer, self._store.claims.unsaved_names
        for name, table in self._tables.items():
            writer.put_pages(name, table.take_unsaved())
        while names:
            writer.put("sources", *names.popitem())
        writer.note(next_id=self._live.state.next_id)
        if self._settings is not self._live.settings:
            former, self._settings = self._settings, self._live.settings
            writer.note(clustered_with=json.dumps(asdict(self._settings)))
            if former is None or _population_of(former) != _population_of(self._settings):
                writer.empty("population")
                self._note_evolved(self._live.graph.present_slots())
                self.put_population(len(self._unsaved_genes) if former is None else 0)

    def put_population(self, most_pages: int) -> bool:
        """Put some of the genes that evolved, and return whether more wait.

        They change with every arrival and are cheap to lose, so they are not in each commit.
        """
        live, size = self._live, rows_per_page(self._live.state.genes)
        if not self._unsaved_genes and live.state.windows != self._searches:
            self._note_evolved(live.evolved_since(min(self._searches, live.state.windows)))
        for _ in range(min(most_pages, len(self._unsaved_genes))):
            page = self._unsaved_genes.pop()
            slots = np.arange(page * size, min((page + 1) * size, len(live.graph.ids)))
            genes = live.export(slots).genes.astype("<f4")
            self._writer.put_pages("population", {page: (genes.tobytes(),)})
        return bool(self._unsaved_genes)

    def _note_evolved(self, slots: Array) -> None:
        self._unsaved_genes = set(
            np.unique(slots // rows_per_page(self._live.state.genes)).tolist()
        )
        self._searches = self._live.state.windows


def _population_of(settings: Settings) -> tuple[str, int]:
    return settings.engine, settings.population_size
