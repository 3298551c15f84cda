<?xml version="1.0"?>
<!-- A dog of about 0.35 m, on balls for feet. -->
<robot name="quadruped" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <link name="body">
    <visual><geometry><box size="0.55 0.18 0.1"/></geometry></visual>
  </link>
  <xacro:macro name="leg" params="name x y">
    <link name="${name}_hip"/>
    <xacro:axis name="${name}_spread" parent="body" child="${name}_hip" at="${x} ${y} 0" along="1 0 0" lower="-0.8" upper="0.8"/>
    <xacro:axis name="${name}_swing" parent="${name}_hip" child="${name}_thigh" rpy="0 ${pi / 2} 0" along="0 1 0" lower="-1" upper="2.5"/>
    <xacro:bone name="${name}_thigh" length="0.22" rgb="0.1 0.55 0.62"/>
    <xacro:axis name="${name}_knee" parent="${name}_thigh" child="${name}_shin" at="0.22 0 0" along="0 1 0" lower="-2.7" upper="-0.3"/>
    <xacro:bone name="${name}_shin" length="0.22" girth="0.025" rgb="0.95 0.52 0.16"/>
    <link name="${name}_foot"><visual><geometry><sphere radius="0.02"/></geometry></visual></link>
    <joint name="${name}_ankle" type="fixed"><parent link="${name}_shin"/><child link="${name}_foot"/><origin xyz="0.22 0 0"/></joint>
  </xacro:macro>
  <xacro:leg name="front_left" x="0.22" y="0.11"/>
  <xacro:leg name="front_right" x="0.22" y="-0.11"/>
  <xacro:leg name="hind_left" x="-0.22" y="0.11"/>
  <xacro:leg name="hind_right" x="-0.22" y="-0.11"/>
</robot>
