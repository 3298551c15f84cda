<?xml version="1.0"?>
<!-- An arm of two bones of 0.3 m, whose forearm can slide out. -->
<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <link name="base"/>
  <xacro:ball name="shoulder" parent="base" child="upper" at="0 0 0.6"/>
  <xacro:bone name="upper" length="0.3" girth="0.06"/>
  <xacro:axis name="elbow" parent="upper" child="sleeve" at="0.3 0 0" along="0 0 1" lower="0" upper="2.8"/>
  <xacro:bone name="sleeve" length="0.2" girth="0.055"/>
  <xacro:axis name="slide" parent="sleeve" child="forearm" along="1 0 0" lower="0" upper="0.18" type="prismatic"/>
  <xacro:bone name="forearm" length="0.3" rgb="0.1 0.55 0.62"/>
  <xacro:ball name="wrist" parent="forearm" child="hand" at="0.3 0 0"/>
  <xacro:bone name="hand" length="0.08" girth="0.06" rgb="0.95 0.52 0.16"/>
</robot>
