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
  <arg name="state_file" default="" description="The map to resume or record to. Empty: that of params_file, or a new file under ROS's home."/>

  <!-- Unless told otherwise, Gazebo's traffic stays on this machine. -->
  <set_env name="GZ_IP" value="$(env GZ_IP 127.0.0.1)"/>

  <include file="$(dirname)/gazebo_shutdown.launch.py"/>
  <node pkg="map_clustering_ros" exec="gazebo_server" args="--real-time-factor=$(var real_time_factor) -- $(var world)" output="screen"/>
  <node if="$(var gui)" pkg="map_clustering_ros" exec="gazebo_window" output="screen"/>

  <group>
    <!-- In the place of a comparison, which Humble's launch lacks before 1.0.9. -->
    <let name="bridge_is_$(var bridge)" value="true"/>
    <node if="$(var bridge_is_ros_gz false)" pkg="ros_gz_bridge" exec="parameter_bridge" namespace="$(var namespace)" output="screen">
      <param name="config_file" value="$(find-pkg-share map_clustering_ros)/config/ros_gz_bridge.yaml" type="str"/>
    </node>
    <node if="$(var bridge_is_builtin false)" pkg="map_clustering_ros" exec="gazebo_bridge" namespace="$(var namespace)" output="screen"/>
  </group>

  <group if="$(var tour)">
    <!-- The driver's floor plan is always the one that Gazebo runs. -->
    <let name="text_name" value="world"/>
    <let name="text" value="$(var world)"/>
    <node pkg="map_clustering_ros" exec="tour_driver" name="tour_driver" namespace="$(var namespace)" output="screen" args="--ros-args -p use_sim_time:=true">
      <param from="$(var params_file)"/>
      <param from="$(dirname)/text_parameter.yaml" allow_substs="true"/>
    </node>
  </group>

  <include file="$(dirname)/place_recorder.launch.xml">
    <arg name="use_sim_time" value="true"/>
  </include>
</launch>
