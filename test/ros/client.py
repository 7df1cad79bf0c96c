"""A program that uses the clustering node, as a test drives it."""

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from map_clustering_ros import read_map
from map_clustering_ros.ros.clouds import Assignments, read_cloud
from map_clustering_ros.ros.discoveries import discovery_publisher, landmark_marker, removal
from map_clustering_ros.ros.qos import LATCHED, STREAM, UPDATES

FENCE = 2**31 - 1


class Client:
    def __init__(self, stage, latched=True):
        self.stage, self.state_file = stage, stage.folder / "state.db"
        self.assignments, self.updates, self.fulls = Assignments(), [], []
        node = stage.node
        node.create_subscription(PointCloud2, "map_clustering/assignments", self._full, LATCHED)
        node.create_subscription(
            PointCloud2, "map_clustering/assignment_updates", self._update, UPDATES
        )
        self.publishers = {
            topic: discovery_publisher(node, topic)
            if latched
            else node.create_publisher(MarkerArray, topic, STREAM)
            for topic in ("landmarks", "routes")
        }
        self._diagnostics = stage.listen(DiagnosticArray, "/diagnostics", 100)

    def _full(self, cloud):
        self.fulls.append(read_cloud(cloud))
        self.assignments.take_full(cloud)

    def _update(self, cloud):
        self.updates.append(read_cloud(cloud))
        self.assignments.take_update(cloud)

    @property
    def cluster_of(self):
        return self.assignments.cluster_of

    def start(self, wait=True, **parameters):
        if self.fulls:
            self.stage.spin(0.2)  # What an earlier process sent must not pass for this one's.
        fulls = len(self.fulls)
        parameters = {"state_file": self.state_file, "publish_rate": 20, **parameters}
        self.process = self.stage.start("map_clustering_node", **parameters)
        if wait:
            self.stage.until(lambda: len(self.fulls) > fulls)
        return self

    def send(self, markers, topic="landmarks"):
        self.publishers[topic].publish(MarkerArray(markers=markers))

    def settle(self, *markers, topic="landmarks"):
        """Send markers, and wait until the node has dealt with all on that topic.

        A landmark that comes and goes marks the place. Its updates are not kept.
        """
        self.send(list(markers), topic)
        fence = landmark_marker(FENCE, (-1e4, -1e4), frame="")
        self.send([fence], topic)
        self.stage.until(lambda: FENCE in self.cluster_of, 90)
        self.send([removal(fence)], topic)
        self.stage.until(lambda: FENCE not in self.cluster_of)
        self.updates[:] = [kept for u in self.updates if len(kept := u[u["landmark_id"] != FENCE])]

    def routes(self):
        """As the state file has them: (start, end), with a third entry if one-way."""
        return {
            route[:3] if route.one_way else tuple(sorted(route[:2]))
            for route in read_map(self.state_file).routes()
        }

    def status(self, condition=lambda status: "landmarks" in status):
        """The next diagnostics that meet a condition, as a dictionary."""
        self._diagnostics.clear()

        def found():
            for status in (each for array in self._diagnostics for each in array.status):
                values = {pair.key: pair.value for pair in status.values}
                values |= {"level": ord(status.level), "message": status.message}
                if status.name == f"{self.stage.namespace}/map_clustering" and condition(values):
                    return values
            return None

        return self.stage.until(found)

    def trigger(self, service):
        return self.stage.call(Trigger, f"map_clustering/{service}")

    def set(self, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.stage.call(
            SetParameters, "map_clustering/set_parameters", parameters=parameters
        ).results[0]
