<launch>
  <!-- Clusters the pose graph of a slam_toolbox that you start yourself.
       It takes the arguments of map_clustering.launch.xml too. -->
  <arg name="graph_topic" default="slam_toolbox/graph_visualization" description="Where slam_toolbox draws its graph."/>

  <include file="$(dirname)/map_clustering.launch.xml">
    <arg name="landmarks" value="$(var graph_topic)"/>
  </include>
</launch>
