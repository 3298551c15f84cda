<?xml version="1.0"?>
<!--
  A humanoid robot of about 1.4 m and 38 kg. At zero it stands with its arms down, facing +x.
  Lengths are metres and limits are degrees. No such hardware exists, so every limit and mass is a
  design choice, of the order of today's electric humanoids: none is measured or validated.
-->
<robot name="robot" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="hands" default="false"/>  <!-- whether its fingers move -->
  <xacro:property name="scale" value="1"/>
  <xacro:property name="colour" value="shell"/>
  <xacro:property name="effort" value="120"/>
  <xacro:property name="speed" value="10"/>
  <xacro:property name="provenance" value="design choice"/>
  <xacro:include filename="parts.xacro"/>

  <material name="shell"><color rgba="0.88 0.89 0.91 1"/></material>
  <material name="motor"><color rgba="0.17 0.19 0.23 1"/></material>
  <material name="accent"><color rgba="0.95 0.52 0.16 1"/></material>

  <!-- A link that is only a motor: a drum along `axis`. -->
  <xacro:macro name="drum" params="name kg axis radius half">
    <link name="${name}">
      <xacro:mass kg="${kg}"/>
      <xacro:rod a="${[-half * axis[0], -half * axis[1], -half * axis[2]]}" b="${[half * axis[0], half * axis[1], half * axis[2]]}" radius="${radius}" colour="motor"/>
    </link>
  </xacro:macro>

  <xacro:macro name="finger" params="name parent at way axis">
    <xacro:property name="bone" value="${[0.035 * way[0], 0.035 * way[1], 0.035 * way[2]]}"/>
    <xacro:hinge name="${name}_knuckle" parent="${parent}" child="${name}_proximal" at="${at}" axis="${axis}" lower="0" upper="90" effort="2"/>
    <xacro:hinge name="${name}_curl" parent="${name}_proximal" child="${name}_distal" at="${bone}" axis="${axis}" lower="0" upper="90" effort="2"/>
    <xacro:weld parent="${name}_distal" child="${name}_end" at="${bone}"/>
    <link name="${name}_proximal">
      <xacro:mass kg="0.02" size="${[0.02,0.02,0.02]}"/>
      <xacro:capsule a="${[0,0,0]}" b="${bone}" radius="0.01" colour="motor"/>
    </link>
    <link name="${name}_distal">
      <xacro:mass kg="0.02" size="${[0.02,0.02,0.02]}"/>
      <xacro:capsule a="${[0,0,0]}" b="${[0.75 * bone[0], 0.75 * bone[1], 0.75 * bone[2]]}" radius="0.009" colour="accent"/>
    </link>
    <link name="${name}_end"/>
  </xacro:macro>

  <xacro:property name="x" value="${[1,0,0]}"/>
  <xacro:property name="y" value="${[0,1,0]}"/>
  <xacro:property name="z" value="${[0,0,1]}"/>

  <link name="pelvis">
    <xacro:mass kg="4" at="${[0,0,0.05]}" size="${[0.14,0.2,0.12]}"/>
    <xacro:capsule a="${[0,-0.045,0.06]}" b="${[0,0.045,0.06]}" radius="0.068" solid="true"/>
    <xacro:rod a="${[0,-0.05,0]}" b="${[0,0.05,0]}" radius="0.05"/>
  </link>
  <xacro:hinge name="waist_yaw" parent="pelvis" child="waist_yaw_link" at="${[0,0,0.14]}" axis="0 0 1" lower="-70" upper="70" speed="6"/>
  <xacro:drum name="waist_yaw_link" kg="0.6" axis="${z}" radius="0.055" half="0.025"/>
  <xacro:hinge name="waist_roll" parent="waist_yaw_link" child="waist_roll_link" at="${[0,0,0.03]}" axis="1 0 0" lower="-20" upper="20" speed="6"/>
  <xacro:drum name="waist_roll_link" kg="0.6" axis="${y}" radius="0.045" half="0.06"/>
  <xacro:hinge name="waist_pitch" parent="waist_roll_link" child="torso" axis="0 1 0" lower="-20" upper="40" speed="6"/>
  <link name="torso">
    <xacro:mass kg="9" at="${[0,0,0.16]}" size="${[0.16,0.24,0.28]}"/>
    <xacro:capsule a="${[0,0.02,0.1]}" b="${[0,0.05,0.22]}" radius="0.078" solid="true"/>
    <xacro:capsule a="${[0,-0.02,0.1]}" b="${[0,-0.05,0.22]}" radius="0.078" solid="true"/>
    <xacro:rod a="${[0,-0.05,0.22]}" b="${[0,0.05,0.22]}" radius="0.078"/>
    <xacro:block at="${[0,0,0.16]}" size="${[0.156,0.075,0.12]}"/>
  </link>
  <xacro:weld parent="torso" child="badge"/>
  <link name="badge"><xacro:rod a="${[0.07,0,0.2]}" b="${[0.082,0,0.2]}" radius="0.024" colour="accent"/></link>
  <xacro:hinge name="neck_yaw" parent="torso" child="neck" at="${[0,0,0.315]}" axis="0 0 1" lower="-80" upper="80" effort="15"/>
  <xacro:drum name="neck" kg="0.3" axis="${z}" radius="0.03" half="0.035"/>
  <xacro:hinge name="neck_pitch" parent="neck" child="head" at="${[0,0,0.04]}" axis="0 1 0" lower="-35" upper="45" effort="15"/>
  <link name="head">
    <xacro:mass kg="1.2" at="${[0.005,0,0.06]}" size="${[0.13,0.15,0.13]}"/>
    <xacro:capsule a="${[0.005,-0.012,0.065]}" b="${[0.005,0.012,0.065]}" radius="0.075" solid="true"/>
  </link>
  <xacro:weld parent="head" child="visor"/>
  <link name="visor"><xacro:capsule a="${[0.047,-0.025,0.068]}" b="${[0.047,0.025,0.068]}" radius="0.042" colour="motor"/></link>

  <!-- s is 1 on the left and -1 on the right. Axes are mirrored, so that an angle means the same on both. -->
  <xacro:macro name="arm" params="side s effort:=40">
    <xacro:hinge name="${side}_shoulder_pitch" parent="torso" child="${side}_shoulder_pitch_link" at="${[0,0.135*s,0.245]}" axis="0 0.94 ${0.342*s}" lower="-180" upper="80"/>
    <xacro:drum name="${side}_shoulder_pitch_link" kg="0.6" axis="${[0,0.94,0.342*s]}" radius="0.042" half="0.03"/>
    <xacro:hinge name="${side}_shoulder_roll" parent="${side}_shoulder_pitch_link" child="${side}_shoulder_roll_link" at="${[0,0.045*s,0.016]}" axis="${s} 0 0" lower="-40" upper="150"/>
    <link name="${side}_shoulder_roll_link">
      <xacro:mass kg="0.6"/>
      <xacro:ball radius="0.048" colour="accent"/>
    </link>
    <xacro:hinge name="${side}_shoulder_yaw" parent="${side}_shoulder_roll_link" child="${side}_upper_arm" at="${[0,0,-0.06]}" axis="0 0 ${s}" lower="-130" upper="130"/>
    <link name="${side}_upper_arm">
      <xacro:mass kg="0.7" at="${[0,0,-0.07]}" size="${[0.06,0.06,0.16]}"/>
      <xacro:capsule a="${[0,0,-0.005]}" b="${[0,0,-0.12]}" radius="0.035" solid="true"/>
    </link>
    <xacro:hinge name="${side}_elbow" parent="${side}_upper_arm" child="${side}_elbow_link" at="${[0,0,-0.17]}" axis="0 -1 0" lower="0" upper="145"/>
    <xacro:drum name="${side}_elbow_link" kg="0.45" axis="${y}" radius="0.034" half="0.034"/>
    <xacro:hinge name="${side}_forearm_roll" parent="${side}_elbow_link" child="${side}_forearm" at="${[0,0,-0.05]}" axis="0 0 ${s}" lower="-120" upper="120" effort="15"/>
    <link name="${side}_forearm">
      <xacro:mass kg="0.45" at="${[0,0,-0.06]}" size="${[0.05,0.05,0.15]}"/>
      <xacro:capsule a="${[0,0,-0.005]}" b="${[0,0,-0.115]}" radius="0.03" solid="true"/>
    </link>
    <xacro:hinge name="${side}_wrist_pitch" parent="${side}_forearm" child="${side}_wrist_link" at="${[0,0,-0.155]}" axis="0 -1 0" lower="-60" upper="60" effort="10"/>
    <xacro:drum name="${side}_wrist_link" kg="0.15" axis="${y}" radius="0.023" half="0.022"/>
    <xacro:hinge name="${side}_wrist_roll" parent="${side}_wrist_link" child="${side}_hand" axis="${s} 0 0" lower="-80" upper="80" effort="10"/>
    <link name="${side}_hand">
      <xacro:mass kg="0.25" at="${[0,0,-0.06]}" size="${[0.06,0.025,0.1]}"/>
      <xacro:block at="${[0,0,-0.055]}" size="${[0.06,0.024,0.07]}" colour="motor" solid="true"/>
      <xacro:unless value="$(arg hands)">
        <xacro:capsule a="${[0.02,0,-0.085]}" b="${[0.02,-0.016*s,-0.128]}" radius="0.01" colour="motor"/>
        <xacro:capsule a="${[0,0,-0.085]}" b="${[0,-0.016*s,-0.132]}" radius="0.01" colour="motor"/>
        <xacro:capsule a="${[-0.02,0,-0.085]}" b="${[-0.02,-0.016*s,-0.128]}" radius="0.01" colour="motor"/>
        <xacro:capsule a="${[0.025,0,-0.035]}" b="${[0.052,-0.018*s,-0.07]}" radius="0.011" colour="motor"/>
      </xacro:unless>
    </link>
    <xacro:if value="$(arg hands)">
      <xacro:finger name="${side}_index" parent="${side}_hand" at="${[0.018,0,-0.092]}" way="${[0,0,-1]}" axis="${-s} 0 0"/>
      <xacro:finger name="${side}_middle" parent="${side}_hand" at="${[-0.018,0,-0.092]}" way="${[0,0,-1]}" axis="${-s} 0 0"/>
      <xacro:hinge name="${side}_thumb_swing" parent="${side}_hand" child="${side}_thumb_base" at="${[0,-0.016*s,-0.04]}" axis="0 0 1" lower="-40" upper="40" effort="2"/>
      <link name="${side}_thumb_base"><xacro:mass kg="0.01" size="${[0.02,0.02,0.02]}"/></link>
      <xacro:finger name="${side}_thumb" parent="${side}_thumb_base" at="${[0,0,0]}" way="${[0,-s,0]}" axis="${s} 0 0"/>
    </xacro:if>
  </xacro:macro>

  <xacro:macro name="leg" params="side s">
    <xacro:hinge name="${side}_hip_pitch" parent="pelvis" child="${side}_hip_pitch_link" at="${[0,0.095*s,0]}" axis="0 1 0" lower="-135" upper="45"/>
    <xacro:drum name="${side}_hip_pitch_link" kg="1.2" axis="${y}" radius="0.055" half="0.045"/>
    <xacro:hinge name="${side}_hip_roll" parent="${side}_hip_pitch_link" child="${side}_hip_roll_link" axis="${s} 0 0" lower="-30" upper="60"/>
    <xacro:drum name="${side}_hip_roll_link" kg="1.2" axis="${x}" radius="0.04" half="0.062"/>
    <xacro:hinge name="${side}_hip_yaw" parent="${side}_hip_roll_link" child="${side}_thigh" at="${[0,0,-0.08]}" axis="0 0 ${s}" lower="-45" upper="60"/>
    <link name="${side}_thigh">
      <xacro:mass kg="2.4" at="${[0,0,-0.1]}" size="${[0.1,0.1,0.24]}"/>
      <xacro:capsule a="${[0,0,-0.01]}" b="${[0,0,-0.185]}" radius="0.052" solid="true"/>
    </link>
    <xacro:hinge name="${side}_knee" parent="${side}_thigh" child="${side}_shin" at="${[0,0,-0.25]}" axis="0 1 0" lower="0" upper="145" effort="160"/>
    <link name="${side}_shin">
      <xacro:mass kg="2" at="${[0,0,-0.12]}" size="${[0.08,0.08,0.32]}"/>
      <xacro:capsule a="${[0,0,-0.06]}" b="${[0,0,-0.16]}" radius="0.046"/>
      <xacro:capsule a="${[0,0,-0.06]}" b="${[0,0,-0.275]}" radius="0.038" solid="true"/>
    </link>
    <xacro:weld parent="${side}_shin" child="${side}_knee_motor"/>
    <xacro:drum name="${side}_knee_motor" kg="0.3" axis="${y}" radius="0.047" half="0.048"/>
    <xacro:hinge name="${side}_ankle_pitch" parent="${side}_shin" child="${side}_ankle_link" at="${[0,0,-0.33]}" axis="0 1 0" lower="-55" upper="40" effort="70"/>
    <xacro:drum name="${side}_ankle_link" kg="0.2" axis="${y}" radius="0.03" half="0.035"/>
    <xacro:hinge name="${side}_ankle_roll" parent="${side}_ankle_link" child="${side}_foot" axis="${s} 0 0" lower="-25" upper="25" effort="70"/>
    <link name="${side}_foot">
      <xacro:mass kg="0.7" at="${[0.03,0,-0.04]}" size="${[0.22,0.1,0.04]}"/>
      <xacro:block at="${[0.03,0,-0.05]}" size="${[0.22,0.1,0.02]}" colour="accent" solid="true"/>
      <xacro:capsule a="${[-0.04,0,-0.028]}" b="${[0.09,0,-0.032]}" radius="0.027" colour="accent"/>
    </link>
  </xacro:macro>

  <xacro:arm side="left" s="1"/>
  <xacro:arm side="right" s="-1"/>
  <xacro:leg side="left" s="1"/>
  <xacro:leg side="right" s="-1"/>
</robot>
