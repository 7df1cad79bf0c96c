import time
from contextlib import closing

from map_clustering_ros.formats import state_file


def test_the_log_is_emptied_in_the_background_long_before_a_commit_would_do_it(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(state_file, "SYNC_PERIOD", 0.001)
    path, journal = tmp_path / "run.db", state_file.new_journal()
    with closing(state_file.StateFile(path)) as file:
        size_when_new = path.stat().st_size
        for landmark in range(1000):  # A page each, and a commit steps in at 4,000.
            journal["assignments"][landmark,] = (0,)
            file.write(journal)
            time.sleep(0.005)
            if path.stat().st_size > size_when_new:
                break
        assert path.stat().st_size > size_when_new
        assert len(list(file.rows("assignments"))) == landmark + 1
