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
SEPARATORS = ",;\t|"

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
    separator, skipped, columns = _layout(text)
    assignment: dict[str, str] = {}
    rows = list(_rows(text, separator))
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


def _layout(text: str) -> tuple[str, int, tuple[int, int]]:
    """The separator, the number of rows above the data, and the two columns."""
    heads = {each: [row for _, row in islice(_rows(text, each), 20)] for each in SEPARATORS}
    for separator, rows in heads.items():
        for index, row in enumerate(rows):
            cells = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
            landmarks, clusters = (
                [cells.index(heading) for heading in headings if heading in cells]
                for headings in (LANDMARK_HEADINGS, CLUSTER_HEADINGS)
            )
            if landmarks and clusters:
                return separator, index + 1, (landmarks[0], clusters[0])
    for separator, rows in heads.items():
        if rows and all(len(row) == 2 for row in rows):
            return separator, 0, (0, 1)
    raise MapError(f"the table needs the headings {HEADER[0]} and {HEADER[1]}, or just two columns")


def _value(cell: str) -> str:
    if cell.startswith("'"):
        return cell[1:]
    whole = _WHOLE_NUMBER.fullmatch(cell.strip())
    return whole[1] if whole else cell.strip()
