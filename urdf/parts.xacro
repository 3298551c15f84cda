<?xml version="1.0"?>
<!-- Building blocks of the bundled models. A link has one colour, because RViz gives every visual its first one's. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="shape" params="at rpy:='0 0 0' solid:=false colour:=^ *geometry">
    <visual>
      <origin xyz="${at[0] * scale} ${at[1] * scale} ${at[2] * scale}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
      <material name="${colour}"/>
    </visual>
    <xacro:if value="${solid}">
      <collision>
        <origin xyz="${at[0] * scale} ${at[1] * scale} ${at[2] * scale}" rpy="${rpy}"/>
        <geometry><xacro:insert_block name="geometry"/></geometry>
      </collision>
    </xacro:if>
  </xacro:macro>

  <xacro:macro name="ball" params="at:=${[0,0,0]} radius solid:=false colour:=^">
    <xacro:shape at="${at}" solid="${solid}"><sphere radius="${radius * scale}"/></xacro:shape>
  </xacro:macro>

  <xacro:macro name="block" params="at size solid:=false colour:=^">
    <xacro:shape at="${at}" solid="${solid}">
      <box size="${size[0] * scale} ${size[1] * scale} ${size[2] * scale}"/>
    </xacro:shape>
  </xacro:macro>

  <!-- A cylinder from a to b. -->
  <xacro:macro name="rod" params="a b radius solid:=false colour:=^">
    <xacro:property name="d" value="${[b[0] - a[0], b[1] - a[1], b[2] - a[2]]}"/>
    <xacro:property name="flat" value="${sqrt(d[0] ** 2 + d[1] ** 2)}"/>
    <xacro:shape at="${[a[0] + d[0] / 2, a[1] + d[1] / 2, a[2] + d[2] / 2]}" solid="${solid}"
                 rpy="0 ${atan2(flat, d[2])} ${atan2(d[1], d[0])}">
      <cylinder radius="${radius * scale}" length="${sqrt(flat ** 2 + d[2] ** 2) * scale}"/>
    </xacro:shape>
  </xacro:macro>

  <xacro:macro name="capsule" params="a b radius solid:=false colour:=^">
    <xacro:rod a="${a}" b="${b}" radius="${radius}" solid="${solid}"/>
    <xacro:ball at="${a}" radius="${radius}"/>
    <xacro:ball at="${b}" radius="${radius}"/>
  </xacro:macro>

  <!-- The inertia is that of a solid box of this size. -->
  <xacro:macro name="mass" params="kg at:=${[0,0,0]} size:=${[0.08,0.08,0.08]}">
    <xacro:property name="k" value="${kg * scale ** 5 / 12}"/>
    <inertial>
      <origin xyz="${at[0] * scale} ${at[1] * scale} ${at[2] * scale}"/>
      <mass value="${kg * scale ** 3}"/>
      <inertia ixx="${k * (size[1] ** 2 + size[2] ** 2)}" iyy="${k * (size[0] ** 2 + size[2] ** 2)}"
               izz="${k * (size[0] ** 2 + size[1] ** 2)}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="hinge" params="name parent child at:=${[0,0,0]} axis lower upper effort:=^ speed:=^ provenance:=^">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at[0] * scale} ${at[1] * scale} ${at[2] * scale}"/>
      <axis xyz="${axis}"/>
      <limit lower="${radians(lower)}" upper="${radians(upper)}" effort="${effort}" velocity="${speed}"
             provenance="${provenance}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="weld" params="parent child at:=${[0,0,0]}">
    <joint name="${child}_mount" type="fixed">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${at[0] * scale} ${at[1] * scale} ${at[2] * scale}"/>
    </joint>
  </xacro:macro>
</robot>
