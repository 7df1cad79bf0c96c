<launch>
  <arg name="namespace" default="" description="The robot's namespace."/>
  <arg name="use_sim_time" default="false" description="Stamp output with the time on /clock, unless params_file sets this."/>
  <arg name="params_file" default="$(find-pkg-share map_clustering_ros)/config/map_clustering.yaml" description="A YAML file of parameters."/>
  <arg name="state_file" default="" description="The map to resume or record to. Empty: that of params_file, or a new file under ROS's home."/>
  <arg name="place_radius" default="" description="Metres within which landmarks count as one place. Empty: that of params_file, or off."/>
  <arg name="landmarks" default="landmarks" description="The topic to read markers from."/>
  <arg name="pose" default="pose" description="The topic of the localized pose, such as amcl_pose."/>
  <arg name="rviz" default="false" description="Start RViz with the layout for this node."/>

  <group>
    <!-- Only an empty argument makes the name file_for_, and so sets nothing. This takes the place
         of a comparison, which Humble's launch lacks before 1.0.9. -->
    <let name="file_for_" value="/dev/null"/>
    <let name="text_name" value="state_file"/>
    <let name="text" value="$(var state_file)"/>

    <!-- What args sets gives way to params_file, and that to the arguments that were given.
         An anonymous name is new for each launch and the same for each respawn. -->
    <node pkg="map_clustering_ros" exec="map_clustering_node" name="map_clustering" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="2" args="--ros-args -p use_sim_time:=$(var use_sim_time) -p run_name:=$(anon map)">
      <param from="$(var params_file)"/>
      <param from="$(var file_for_$(var text) $(dirname)/text_parameter.yaml)" allow_substs="true"/>
      <param from="$(var file_for_$(var place_radius) $(dirname)/place_radius.yaml)" allow_substs="true"/>
      <remap from="landmarks" to="$(var landmarks)"/>
      <remap from="pose" to="$(var pose)"/>
    </node>
  </group>

  <node if="$(var rviz)" pkg="rviz2" exec="rviz2" namespace="$(var namespace)" args="-d $(find-pkg-share map_clustering_ros)/config/map_clustering.rviz">
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>
</launch>
