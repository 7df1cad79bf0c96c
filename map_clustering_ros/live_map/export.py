"""Writing the clustered map to a file, with the ids of `map_file`."""

import pickle
import subprocess
import sys
from dataclasses import replace
from typing import NamedTuple

from map_clustering_ros.core.base.errors import InputError, MapError
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.formats import write_map
from map_clustering_ros.formats.saved_map import with_original_ids

# A writer holds the interpreter for as long as it takes, so a larger map gets its own process.
_MOST_IN_PROCESS = 2000


class Export(NamedTuple):
    result: Clustering
    path: str
    frame: str
    map_files: dict[str, tuple[bytes]]

    def run(self) -> None:
        """Any thread may call it."""
        if len(self.result.graph) <= _MOST_IN_PROCESS:
            self._write()
            return
        command = [sys.executable, "-c", f"from {__name__} import main; main()"]
        child = subprocess.run(command, input=pickle.dumps(self), capture_output=True, check=False)
        if child.returncode:
            lines = child.stderr.decode(errors="replace").splitlines()
            raise MapError(lines[-1] if lines else f"the export ended with {child.returncode}")

    def _write(self) -> None:
        graph = self.result.graph
        for name, (content,) in self.map_files.items():
            graph = with_original_ids(graph, name, content)
        write_map(replace(self.result, graph=graph), self.path, self.frame)


def main() -> None:
    try:
        pickle.load(sys.stdin.buffer)._write()
    except InputError as error:
        sys.exit(str(error))
