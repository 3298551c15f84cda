<?xml version="1.0"?>
<!-- A boom, a barrel on the ground, and a rod that hangs from the boom. -->
<robot name="piston" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <link name="base"/>
  <xacro:axis name="lift" parent="base" child="boom" at="0 0 0.4" along="0 -1 0" lower="-0.3" upper="1.2"/>
  <xacro:bone name="boom" length="0.8" girth="0.08"/>
  <xacro:axis name="barrel_pivot" parent="base" child="barrel" at="0.15 0 0.05" along="0 -1 0"/>
  <xacro:bone name="barrel" length="0.36" girth="0.07" rgb="0.1 0.55 0.62"/>
  <xacro:axis name="rod_pivot" parent="boom" child="rod" at="0.4 0 0" rpy="0 2 0" along="0 1 0"/>
  <xacro:bone name="rod" length="0.4" girth="0.03" rgb="0.95 0.52 0.16"/>
</robot>
