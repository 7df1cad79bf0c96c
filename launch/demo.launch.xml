<launch>
  <!-- Plays a map into the node. It takes the arguments of map_clustering.launch.xml too. -->
  <arg name="map" default="" description="The map file to play. Empty: a generated town."/>
  <arg name="rate" default="50" description="Landmarks a second."/>
  <arg name="namespace" default="" description="The namespace of both nodes."/>
  <arg name="rviz" default="true" description="Start RViz."/>

  <include file="$(dirname)/map_clustering.launch.xml">
    <arg name="namespace" value="$(var namespace)"/>
    <arg name="rviz" value="$(var rviz)"/>
  </include>
  <group>
    <!-- Only an empty argument makes the name file_for_, and so sets nothing. -->
    <let name="file_for_" value="/dev/null"/>
    <let name="text_name" value="map_file"/>
    <let name="text" value="$(var map)"/>
    <node pkg="map_clustering_ros" exec="map_publisher" name="map_publisher" namespace="$(var namespace)" output="screen">
      <param from="$(var file_for_$(var text) $(dirname)/text_parameter.yaml)" allow_substs="true"/>
      <param name="rate" value="$(var rate)"/>
    </node>
  </group>
</launch>
