"""The `map-clustering` command. Its modules import numba and the like only once they run."""

import argparse
import os
import sys
from collections.abc import Sequence

from map_clustering_ros import __version__
from map_clustering_ros.cli import cluster, compile, demo, plan, replay, score
from map_clustering_ros.cli.options import add_settings
from map_clustering_ros.core.base.dependencies import explained_imports
from map_clustering_ros.core.base.errors import InputError

COMMANDS = {
    "cluster": cluster,
    "replay": replay,
    "score": score,
    "plan": plan,
    "demo": demo,
    "compile": compile,
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="map-clustering",
        description="Divide a robot's map into connected, compact and even clusters.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        add_settings(command, module.SETTINGS)
    options = parser.parse_args(arguments)
    try:
        with explained_imports():
            status = int(COMMANDS[options.command].run(options))
        sys.stdout.flush()
        return status
    except (InputError, ImportError) as error:
        print(f"map-clustering: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has had enough. Python must not flush to it again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
