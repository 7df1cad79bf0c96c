<launch>
  <arg name="namespace" default="" description="The robot's namespace."/>
  <arg name="use_sim_time" default="false" description="Stamp output with the time on /clock, unless params_file sets this."/>
  <arg name="params_file" default="$(find-pkg-share map_clustering_ros)/config/place_recorder.yaml" description="A YAML file of parameters for both nodes."/>
  <arg name="state_file" default="" description="The map to resume or record to. Empty: that of params_file, or a new file under ROS's home."/>
  <arg name="rviz" default="false" description="Start RViz with the layout for the clustering node."/>
  <arg name="pose" default="pose" description="The topic of the localized pose, such as amcl_pose."/>
  <arg name="odom" default="odom" description="The topic of the odometry, used if there is no pose."/>
  <arg name="scan" default="scan" description="The topic of the laser."/>

  <node pkg="map_clustering_ros" exec="place_recorder" name="place_recorder" namespace="$(var namespace)" output="screen" respawn="true" respawn_delay="2" args="--ros-args -p use_sim_time:=$(var use_sim_time)">
    <param from="$(var params_file)"/>
    <remap from="pose" to="$(var pose)"/>
    <remap from="odom" to="$(var odom)"/>
    <remap from="scan" to="$(var scan)"/>
  </node>

  <!-- The included file inherits the arguments above. Its current cluster follows the pose that
       the recorder uses, be that from pose or from odom. -->
  <group>
    <include file="$(dirname)/map_clustering.launch.xml">
      <arg name="pose" value="place_recorder/pose"/>
    </include>
  </group>
</launch>
