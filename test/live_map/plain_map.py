"""The manual's rules for input, written plainly. No two landmarks may share a spot."""

import math

REACH = 0.001


class PlainMap:
    """Markers are (ns, "clear"), (ns, "delete", id), (ns, "landmark", id, position),
    (ns, "line", id, segments), and (ns, "route" or "unroute", start, end, one_way)."""

    def __init__(self):
        self.positions = {}
        self.given = {}  # By (topic, ns, kind, key): a landmark's acceptance, or a line's ends.

    def arcs(self):
        routes = [key for (_, _, kind, key) in self.given if kind == "route"]
        for line in self._all("line").values():
            routes += [(line[a][0], line[b][0], False) for a, b in line["segments"]]
        return {
            ends
            for start, end, one_way in routes
            if start != end and {start, end} <= self.positions.keys()
            for ends in [(start, end), (end, start)][: 2 - one_way]
        }

    def apply(self, topic, markers):
        said, cleared, unrouted = _net_effect(topic, markers)
        swept = [
            claim
            for claim in self.given
            if claim[0] == topic and cleared & {"", claim[1]} and said.get(claim) is None
        ]
        news = {claim: value for claim, value in said.items() if value is not None}
        only_adds = (
            any(claim[2] == "landmark" and self.given[claim] for claim in swept)
            and news
            and all(claim[2] != "landmark" for claim in news)
        )
        gone = [*(() if only_adds else swept), *(claim for claim in said if claim not in news)]
        gone += [claim for claim in self.given if claim[3] in unrouted and claim not in news]
        self._take_back(gone)

        landmarks = {claim: at for claim, at in news.items() if claim[2] == "landmark"}
        arrived = [each for each in landmarks if self.given.get(each)]
        arrived = [each for each in arrived if self.positions[each[3]] != landmarks[each]]
        self.positions |= {claim[3]: landmarks[claim] for claim in arrived}
        for claim, position in landmarks.items():
            if not self.given.get(claim) and self._add_landmark(claim, position):
                arrived.append(claim)
        for claim in list(self._all("route")):
            if self._is_false(claim, ()):
                del self.given[claim]
        for claim, value in news.items():
            if claim[2] == "route" and claim not in self.given and not self._is_false(claim, news):
                self.given[claim] = True
            elif claim[2] == "line" and not self.given.get((*claim[:2], "landmark", claim[3])):
                self._draw(claim, value, only_adds)
        for line, point in self._ends():
            found = self._nearest(point)
            if found and found[0] in {claim[3] for claim in arrived} and found[1] < line[point][1]:
                line[point] = found

    def _all(self, kind):
        return {claim: value for claim, value in self.given.items() if claim[2] == kind}

    def _ends(self):
        return [
            (line, key) for line in self._all("line").values() for key in line if key != "segments"
        ]

    def _rivals(self, landmark, accepted):
        return [c for c, ok in self._all("landmark").items() if (c[3], ok) == (landmark, accepted)]

    def _take_back(self, claims):
        for claim in claims:
            self.given.pop(claim, None)
        left = [each for each in self.positions if not self._rivals(each, True)]
        for landmark in left:
            del self.positions[landmark]
        for line, point in self._ends():
            if line[point][0] in left:
                line[point] = self._nearest(point) or (line[point][0], math.inf)

    def _add_landmark(self, claim, position):
        landmark, owners = claim[3], self._rivals(claim[3], True)
        self.given[claim] = not owners or (owners[0][1], self.positions[landmark]) == (
            claim[1],
            position,
        )
        if self.given[claim]:
            self.positions[landmark] = position
            self.given.pop((*claim[:2], "line", landmark), None)
        return not owners

    def _is_false(self, route, message):
        def closeness(claim):
            shared = len(claim[1]) * route[1].startswith(claim[1])
            return claim[1] == route[1], shared, claim[0] == route[0], claim in message

        return any(
            closeness(refused) > max(map(closeness, self._rivals(end, True)))
            for end in route[3][:2]
            if end in self.positions
            for refused in self._rivals(end, False)
        )

    def _nearest(self, point):
        found = [(each, math.dist(at, point)) for each, at in self.positions.items()]
        return next((each for each in found if each[1] <= REACH), None)

    def _draw(self, claim, segments, only_adds):
        former = self.given.get(claim, {"segments": set()})
        segments = set(segments)
        if only_adds:
            segments |= {
                e for e in former["segments"] if None not in (former[e[0]][0], former[e[1]][0])
            }
        line = self.given[claim] = {"segments": segments}
        for point in (point for segment in segments for point in segment):
            known = former.get(point, (None, math.inf))
            line[point] = known if only_adds and point in former else self._nearest(point) or known


def _net_effect(topic, markers):
    """The last word on each claim, with None for a DELETE; what is cleared; and deleted routes."""
    said, cleared, unrouted = {}, set(), set()
    for ns, kind, *rest in markers:
        if kind == "clear":
            cleared.add(ns)
            said = {claim: value for claim, value in said.items() if ns not in ("", claim[1])}
        elif kind == "delete":
            said[topic, ns, "landmark", rest[0]] = said[topic, ns, "line", rest[0]] = None
        elif kind == "unroute":
            start, end, one_way = rest
            keys = [(*sorted((start, end)), False), (start, end, True), (end, start, True)]
            unrouted.update(keys := keys[: 3 - one_way])
            said = {claim: value for claim, value in said.items() if claim[3] not in keys}
        else:
            if kind == "route":
                rest = (*(rest[:2] if rest[2] else sorted(rest[:2])), rest[2]), True
            said.pop((topic, ns, kind, rest[0]), None)
            said[topic, ns, kind, rest[0]] = rest[1]
    return said, cleared, unrouted
