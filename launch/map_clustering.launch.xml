<launch>
  <arg name="namespace" default="" description="The robot's namespace."/>
  <arg name="use_sim_time" default="false" description="Stamp output with the time on /clock."/>
  <arg name="params_file" default="$(find-pkg-share map_clustering_ros)/config/map_clustering.yaml" description="A YAML file of parameters."/>
  <arg name="state_file" default="" description="The map to resume or record to. Empty: a new file under ROS's home."/>
  <arg name="landmarks" default="landmarks" description="The topic to read markers from."/>
  <arg name="rviz" default="false" description="Start RViz with the layout for this node."/>

  <!-- The node comes in two forms, since a param after the file would override it even when empty.
       An anonymous name is new for each launch and the same for each respawn. -->
  <node if="$(equals x$(var state_file) x)" pkg="map_clustering_ros" exec="map_clustering_node" name="map_clustering" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="2">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param from="$(var params_file)"/>
    <param name="run_name" value="$(anon map)"/>
    <remap from="landmarks" to="$(var landmarks)"/>
  </node>
  <!-- rclpy applies all of a launch file's params in the place of the first, so none precedes the file. -->
  <node unless="$(equals x$(var state_file) x)" pkg="map_clustering_ros" exec="map_clustering_node" name="map_clustering" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="2" args="--ros-args -p use_sim_time:=$(var use_sim_time)">
    <param from="$(var params_file)"/>
    <param name="state_file" value="$(var state_file)"/>
    <remap from="landmarks" to="$(var landmarks)"/>
  </node>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" namespace="$(var namespace)" args="-d $(find-pkg-share map_clustering_ros)/config/map_clustering.rviz">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
