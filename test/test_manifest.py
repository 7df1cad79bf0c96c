from pathlib import Path

import map_clustering_ros


def test_the_manifest_has_the_packages_version():
    manifest = (Path(__file__).parents[1] / "package.xml").read_text()
    assert f"<version>{map_clustering_ros.__version__}</version>" in manifest
