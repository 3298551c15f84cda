<?xml version="1.0"?>
<!-- What the examples' models are made of. A bone runs along its link's x. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="bone" params="name length girth:=0.04 rgb:='0.85 0.85 0.88'">
    <link name="${name}">
      <visual>
        <origin xyz="${length / 2} 0 0"/>
        <geometry><box size="${length} ${girth} ${0.6 * girth}"/></geometry>
        <material name="${name}"><color rgba="${rgb} 1"/></material>
      </visual>
    </link>
  </xacro:macro>

  <xacro:macro name="axis" params="name parent child at:='0 0 0' rpy:='0 0 0' along lower:=-3 upper:=3 type:=revolute">
    <joint name="${name}" type="${type}">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at}" rpy="${rpy}"/>
      <axis xyz="${along}"/>
      <limit lower="${lower}" upper="${upper}" effort="10" velocity="10"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="ball" params="name parent child at:='0 0 0' most:=3">
    <link name="${name}_1"/>
    <link name="${name}_2"/>
    <xacro:axis name="${name}_yaw" parent="${parent}" child="${name}_1" at="${at}" along="0 0 1" lower="${-most}" upper="${most}"/>
    <xacro:axis name="${name}_pitch" parent="${name}_1" child="${name}_2" along="0 1 0" lower="${-min(most, 1.5)}" upper="${min(most, 1.5)}"/>
    <xacro:axis name="${name}_roll" parent="${name}_2" child="${child}" along="1 0 0" lower="${-most}" upper="${most}"/>
  </xacro:macro>

  <xacro:macro name="frame" params="name parent at">
    <link name="${name}"/>
    <joint name="${name}_mount" type="fixed"><parent link="${parent}"/><child link="${name}"/><origin xyz="${at}"/></joint>
  </xacro:macro>
</robot>
