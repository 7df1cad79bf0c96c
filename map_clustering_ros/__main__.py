import sys

from map_clustering_ros.cli import main

sys.exit(main())
