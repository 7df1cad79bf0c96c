<launch>
  <arg name="world" default="$(find-pkg-share map_clustering_ros)/worlds/building.txt" description="A floor plan."/>
  <arg name="gui" default="true" description="Open Gazebo's window."/>
  <arg name="rviz" default="true" description="Start RViz."/>
  <arg name="bridge" default="ros_gz" description="ros_gz for ros_gz_bridge, or builtin for the one on Gazebo's Python bindings.">
    <choice value="ros_gz"/>
    <choice value="builtin"/>
  </arg>
  <arg name="tour" default="true" description="Drive through every room. If false, cmd_vel is yours."/>
  <arg name="real_time_factor" default="1" description="Simulated seconds a second, at most."/>
  <arg name="namespace" default="" description="The robot's namespace."/>
  <arg name="params_file" default="$(find-pkg-share map_clustering_ros)/config/gazebo.yaml" description="A YAML file of parameters for all nodes."/>
  <arg name="state_file" default="" description="The map to resume or record to. Empty: a new file under ROS's home."/>

  <!-- Unless told otherwise, Gazebo's traffic stays on this machine. -->
  <set_env name="GZ_IP" value="$(env GZ_IP 127.0.0.1)"/>

  <node pkg="map_clustering_ros" exec="gazebo_server" args="$(var world) --real-time-factor $(var real_time_factor)" output="screen" on_exit="shutdown"/>
  <node if="$(var gui)" pkg="map_clustering_ros" exec="gazebo_window" output="screen"/>

  <node if="$(equals $(var bridge) ros_gz)" pkg="ros_gz_bridge" exec="parameter_bridge" namespace="$(var namespace)" output="screen">
    <param name="config_file" value="$(find-pkg-share map_clustering_ros)/config/ros_gz_bridge.yaml"/>
  </node>
  <node if="$(equals $(var bridge) builtin)" pkg="map_clustering_ros" exec="gazebo_bridge" namespace="$(var namespace)" output="screen" on_exit="shutdown"/>

  <node if="$(var tour)" pkg="map_clustering_ros" exec="tour_driver" name="tour_driver" namespace="$(var namespace)" output="screen">
    <param name="use_sim_time" value="true"/>
    <param from="$(var params_file)"/>
    <param name="world" value="$(var world)" type="str"/>
  </node>

  <include file="$(dirname)/place_recorder.launch.xml">
    <arg name="use_sim_time" value="true"/>
  </include>
</launch>
