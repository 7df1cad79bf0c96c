"""Whatever is written reads back as the same map, also after edits to a map from a file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from map_files import arcs_of, clustered, nav2_graph, positions_of

from map_clustering_ros import MapGraph, read_map, write_map
from map_clustering_ros.formats import read_assignment
from map_clustering_ros.formats.numbering import numbered_for_messages

IDS = [0, 1, 2, 3, 10, -4, 70_000, 2**40, 2**70, "007", "=A1", "<a & 'b'>", ' Süd,\n"1" ', ""]
ids = st.sampled_from(IDS)
coordinates = st.floats(-1000, 1000)
edits = st.lists(
    st.one_of(
        st.tuples(st.just("add_landmark"), ids, st.lists(coordinates, min_size=2, max_size=3)),
        st.tuples(st.just("add_route"), ids, ids, st.booleans(), st.sampled_from([None, 0, 2.5])),
        st.tuples(st.just("remove_landmark"), ids),
        st.tuples(st.just("remove_route"), ids, ids, st.booleans()),
    ),
    max_size=25,
)
STREETS = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="x" for="node" attr.name="x" attr.type="string"/>
<key id="y" for="node" attr.name="y" attr.type="string"/>
<key id="l" for="edge" attr.name="length" attr.type="string"/>
<key id="c" for="graph" attr.name="crs" attr.type="string"/>
<graph edgedefault="{}"><data key="c">epsg:4326</data>
<node id="0"><data key="x">8.001</data><data key="y">50</data></node>
<node id="1"><data key="x">8.002</data><data key="y">50</data></node>
<node id="2"><data key="x">8.002</data><data key="y">50.001</data></node>
<edge source="0" target="1" id="0"><data key="l">80</data></edge>
<edge source="0" target="1" id="1"><data key="l">75</data></edge>
<edge source="1" target="0" id="2"><data key="l">90</data></edge>
<edge source="1" target="2" id="0"/><edge source="2" target="2" id="0"/>
</graph></graphml>"""


def assert_reads_back(graph, path):
    write_map(clustered(graph), path)
    again = read_map(path)
    assert arcs_of(again) == arcs_of(graph)
    expected = {each: pytest.approx(at, abs=1e-6) for each, at in positions_of(graph).items()}
    assert positions_of(again) == expected
    if path.suffix == ".geojson":
        nav2_graph(path)
    return again


def edited(graph, steps):
    for method, *arguments in steps:
        getattr(graph, method)(*arguments)
    return graph


def ring():
    graph = MapGraph()
    for index, landmark in enumerate(IDS):
        graph.add_landmark(landmark, (index / 3, index % 2))
        graph.add_route(landmark, IDS[index - 1], cost=None if index % 3 else 7)
    return graph


@pytest.mark.parametrize("extension", [".json", ".geojson", ".graphml"])
@settings(max_examples=60)
@given(rounds=st.lists(edits, min_size=1, max_size=3))
def test_a_map_survives_rounds_of_editing_and_writing(tmp_path, extension, rounds):
    graph = ring()
    for steps in rounds:
        graph = assert_reads_back(edited(graph, steps), tmp_path / f"site{extension}")


@pytest.mark.parametrize("kind", ["directed", "undirected"])
@given(steps=edits, closed=st.permutations([0, 1, 2]))
def test_streets_in_degrees_survive_editing(tmp_path, kind, steps, closed):
    (path := tmp_path / "town.graphml").write_text(STREETS.format(kind))
    graph = read_map(path)
    graph.remove_route(*closed[:2], one_way=True)
    assert_reads_back(edited(graph, steps), path)


@pytest.mark.parametrize("extension", [".json", ".geojson", ".graphml"])
def test_an_empty_map_reads_back(tmp_path, extension):
    assert len(assert_reads_back(MapGraph(), tmp_path / f"site{extension}")) == 0


@given(names=st.sets(st.text(st.characters(codec="utf-8", exclude_characters="\0"))))
def test_any_names_survive_a_table(tmp_path, names):
    graph = ring()
    for name in names - set(map(str, IDS)):
        graph.add_landmark(name, (0, 0))
    write_map(result := clustered(graph), tmp_path / "clusters.csv")
    expected = {landmark: str(cluster) for landmark, cluster in result.assignment.items()}
    assert read_assignment(tmp_path / "clusters.csv", graph) == expected


@pytest.mark.parametrize("extension", [".geojson", ".graphml"])
def test_numbering_for_messages_and_back_changes_nothing_in_the_file(tmp_path, extension):
    graph = assert_reads_back(ring(), path := tmp_path / f"site{extension}")
    write_map(clustered(graph), path)
    numbers = numbered_for_messages(graph)
    back = graph.renamed(numbers).renamed({new: old for old, new in numbers.items()})
    write_map(clustered(back), other := tmp_path / f"other{extension}")
    assert other.read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "landmarks", "routes"),
    [
        ("warehouse_graph.geojson", 96, 104),
        ("depot_graph.geojson", 34, 39),
        ("aws_graph.geojson", 40, 58),
        ("sample_graph.geojson", 9, 12),
        ("intel.g2o", 1728, 2512),
        ("parking-garage.g2o", 1661, 6275),
        ("CSAIL.g2o", 1045, 1171),
        ("nyc_graph.graphml", 46, 73),
        ("westminster.graphml", 3311, 4679),
    ],
)
def test_public_files_have_their_counts_in_every_format(shared, tmp_path, name, landmarks, routes):
    graph = read_map(shared / "files" / name)
    assert (len(graph), graph.route_count) == (landmarks, routes)
    for extension in (".json", ".geojson", ".graphml"):
        assert_reads_back(graph, tmp_path / f"site{extension}")
