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
  <node pkg="map_clustering_ros" exec="map_publisher" name="map_publisher" namespace="$(var namespace)" output="screen">
    <param name="map_file" value="$(var map)"/>
    <param name="rate" value="$(var rate)"/>
  </node>
</launch>
