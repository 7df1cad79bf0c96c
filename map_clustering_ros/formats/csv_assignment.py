"""Assignments as a table, with a row for each landmark."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.formats.tables import names_of

HEADER = ("landmark_id", "cluster_id", "x", "y", "z")
# Headings in order of preference, without case, spaces or punctuation.
LANDMARK_HEADINGS = ("landmarkid", "landmark", "nodeid", "node", "vertex", "id", "osmid")
CLUSTER_HEADINGS = ("clusterid", "cluster", "community", "partition", "part", "label")
SEPARATORS = "\t;|,"  # In order of preference: cells hold commas more often than the others.
HEAD_ROWS = 20  # The header is among them, perhaps below a title.

_NO_LAYOUT = f"the table needs the headings {HEADER[0]} and {HEADER[1]}, or just two columns"
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_NOT_PLAIN_TEXT = re.compile(
    r"^(?![^\W\d])|\s\Z|^(true|false)$"
    r"|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/. ]*\d",
    re.I,
)


def write(result: Clustering, path: Path) -> None:
    names = [
        f"'{name}" if isinstance(name, str) and _NOT_PLAIN_TEXT.search(name) else str(name)
        for name in names_of(result.graph).values()
    ]
    # Excel needs the byte-order mark for other letters, and simple parsers stumble over it.
    encoding = "utf-8" if all(map(str.isascii, names)) else "utf-8-sig"
    columns = result.layout.positions.T.tolist()
    with path.open("w", encoding=encoding, newline="") as output:
        table = csv.writer(output)
        table.writerow(HEADER)
        table.writerows(zip(names, result.assignment.values(), *columns, strict=True))


def read_assignment(path: Path) -> dict[str, str]:
    text = path.read_bytes().decode("utf-8-sig")
    rows = list(_rows(text, _separator(text)))
    skipped, columns = _layout([row for _, row in rows[:HEAD_ROWS]])
    assignment: dict[str, str] = {}
    for line, row in rows[skipped:]:
        if skipped and row == rows[skipped - 1][1]:  # The header again, in joined files.
            continue
        if len(row) <= max(columns) or not all(row[column].strip() for column in columns):
            places = f"columns {columns[0] + 1} and {columns[1] + 1}"
            raise MapError(f"line {line} needs a landmark and its cluster, in {places}")
        landmark, cluster = (_value(row[column]) for column in columns)
        if assignment.setdefault(landmark, cluster) != cluster:
            raise MapError(f"line {line} gives landmark {landmark} a second cluster")
    return assignment


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, with their line numbers."""
    table = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in table:
            if "".join(row).strip() and not row[0].startswith("#"):
                yield table.line_num, row
    except csv.Error as error:
        raise MapError(f"line {table.line_num}: {error}") from None


def _separator(text: str) -> str:
    lines = (line for line in text.splitlines() if line.strip()[:1] not in ("", "#"))
    head = list(islice(lines, HEAD_ROWS))
    sample = "\n".join(line[:200] for line in head)  # Long lines make the sniffer very slow.
    # Titles, other headings and decimal commas mislead, so the two headings alone are best.
    for line in head:
        cells = re.split(f"(?<=[{SEPARATORS}])", line)
        if columns := _columns(cells):
            sample = cells[min(columns)] + cells[max(columns)]
            break
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff(sample, SEPARATORS).delimiter
    except csv.Error:
        raise MapError(_NO_LAYOUT) from None


def _layout(head: list[list[str]]) -> tuple[int, tuple[int, int]]:
    """The number of rows above the data, and the two columns."""
    for index, row in enumerate(head):
        if columns := _columns(row):
            return index + 1, columns
    if head and all(len(row) == 2 for row in head):
        return 0, (0, 1)
    raise MapError(_NO_LAYOUT)


def _columns(row: list[str]) -> tuple[int, int] | None:
    """Those of the landmark and the cluster, if the row is a header."""
    cells = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
    landmarks, clusters = (
        [cells.index(heading) for heading in headings if heading in cells]
        for headings in (LANDMARK_HEADINGS, CLUSTER_HEADINGS)
    )
    return (landmarks[0], clusters[0]) if landmarks and clusters else None


def _value(cell: str) -> str:
    if cell.startswith("'"):
        return cell[1:]
    whole = _WHOLE_NUMBER.fullmatch(cell.strip())
    return whole[1] if whole else cell.strip()
