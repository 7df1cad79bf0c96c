<launch>
  <!-- Clusters the pose graph of a slam_toolbox that you start yourself.
       It takes the arguments of map_clustering.launch.xml too. -->
  <arg name="graph_topic" default="slam_toolbox/graph_visualization" description="Where slam_toolbox draws its graph."/>
  <arg name="place_radius" default="" description="Metres within which poses count as one place. Empty: that of params_file, or 0.3."/>

  <group>
    <!-- A parked robot piles up poses. This comes before params_file, and so gives way to it. -->
    <set_parameter name="place_radius" value="0.3"/>
    <include file="$(dirname)/map_clustering.launch.xml">
      <arg name="landmarks" value="$(var graph_topic)"/>
    </include>
  </group>
</launch>
