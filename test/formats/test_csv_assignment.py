import csv

import pytest
from map_files import clustered

from map_clustering_ros import MapError, MapGraph, write_map
from map_clustering_ros.formats import read_assignment


def map_of(*ids):
    graph = MapGraph()
    for landmark in ids:
        graph.add_landmark(landmark, (0, 0))
    return graph


@pytest.mark.parametrize(
    "text",
    [
        "landmark_id,cluster_id,x\n1,4,0.5\nSüd,5,0.5\n",
        "\ufeffMy clusters;;\r\n\r\nx;Cluster;Landmark ID\r\n0,5;4;1\r\n;;\r\n0,5;5;Süd\r\n",
        'id\tcluster\n"1"\t"4"\nid\tcluster\nSüd\t5',
        ",node,community\n0,1.0,4.0\n1,Süd,5.0\n",
        "# from METIS\n1, 4 \n Süd , 5\n1,4",
        "Clusters, by node\nid,cluster,size;m\n1,4\nSüd,5,2\n",
        "1;4,0\nSüd;5,0\n",
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, text):
    (tmp_path / "result.CSV").write_bytes(text.encode())
    assert read_assignment(tmp_path / "result.CSV", map_of(1, "Süd")) == {1: "4", "Süd": "5"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "needs the headings"),
        (b"a,b,c\n1,2,3", "needs the headings"),
        (b"id,cluster\n1,\n", "line 2 needs a landmark and its cluster"),
        (b"id,cluster\n1,2\n\n1,3\n", "line 4 gives landmark 1 a second cluster"),
        (b"id,cluster\nS\xfcd,2\n", "save it as UTF-8"),
    ],
)
def test_a_broken_table_is_named_with_the_line_and_the_cause(tmp_path, content, cause):
    (tmp_path / "result.csv").write_bytes(content)
    with pytest.raises(MapError, match=f"result.csv: .*{cause}"):
        read_assignment(tmp_path / "result.csv", map_of(1))


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    risky = ["=1+1", "+A", "-A", "@A", "\tA", "007", "1e5", "3-4", "Mar1", "TRUE", "'a"]
    write_map(clustered(map_of(-7, "dock 1", *risky)), tmp_path / "result.csv")
    rows = csv.DictReader((tmp_path / "result.csv").read_text().splitlines())
    assert [row["landmark_id"] for row in rows] == ["-7", "dock 1", *(f"'{n}" for n in risky)]
