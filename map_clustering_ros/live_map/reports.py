"""What one input message says about the map."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, TypeAlias

from map_clustering_ros.core.graph.validation import Position


class Link(NamedTuple):
    """A route between two ids. A two-way one has the lower id first."""

    start: int
    end: int
    one_way: bool


def link(start: int, end: int, one_way: bool = False) -> Link:
    return Link(start, end, one_way) if one_way or start < end else Link(end, start, False)


class Verdict(Enum):
    OPEN = "open"  # A link is there.
    GONE = "gone"
    REFUSED = "refused"  # The marker was bad, so what it stood for stays as it is.


Segment: TypeAlias = tuple[Position, Position, bool]  # A route between two points; is it one-way?
Key: TypeAlias = int | Link  # A marker's id, or a route that is named by its ends.
Content: TypeAlias = Position | frozenset[Segment] | Verdict
Source: TypeAlias = tuple[str, str]  # Topic and namespace.
Handle: TypeAlias = tuple[str, str, int]  # Topic, namespace and marker id.

MAP_FILE: Source = ("", "")


@dataclass
class Report:
    """The net effect of an array of markers: what it clears, and then what it says of each key."""

    topic: str
    stamp: int  # When it was sent, in nanoseconds.
    cleared: set[str] = field(default_factory=set)  # Namespaces; "" stands for all.
    contents: dict[tuple[str, Key], Content] = field(default_factory=dict)

    def clear(self, namespace: str) -> None:
        self.cleared.add(namespace)
        self.contents = {k: v for k, v in self.contents.items() if namespace not in ("", k[0])}

    def say(self, namespace: str, key: Key, content: Content) -> None:
        if content is Verdict.REFUSED:
            self.contents.setdefault((namespace, key), content)
        else:
            self.contents.pop((namespace, key), None)  # The last word also comes last.
            self.contents[namespace, key] = content
