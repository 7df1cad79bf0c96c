"""What each service does with the map. These run on the map's thread."""

from collections.abc import Generator

from map_clustering_ros.core.errors import InputError
from map_clustering_ros.live.keeper import Keeper


def recluster(keeper: Keeper) -> Generator[float, None, str | InputError]:
    live = keeper.live
    before = live.fitness().total
    for done in live.reclustering():
        yield done
        if keeper.live is not live:
            return InputError("the map was reset meanwhile")
    return f"fitness {before:.6f} before, {live.fitness().total:.6f} after"


def reset(keeper: Keeper) -> str:
    return f"the map is empty; the old one is in {keeper.reset()}"


def export(keeper: Keeper) -> str:
    if not keeper.settings.export_file:
        raise InputError("set the parameter export_file first")
    keeper.export(keeper.settings.export_file)
    return f"wrote {keeper.settings.export_file}"
