<?xml version="1.0"?>
<!--
  A human avatar. At zero it stands in a T-pose, palms down, facing +x. Lengths are metres for a person
  of 1.75 m, and scale with `height`. Limits are degrees, and each states its provenance:
    guardrail      set wider than most people move, to stop only what no body does
    design choice  picked for how the model behaves
  None is measured on a person or validated clinically.
-->
<robot name="avatar" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="height" default="1.75"/>
  <xacro:property name="height" value="$(arg height)"/>
  <xacro:unless value="${0.3 &lt;= float(height) &lt;= 3}">${xacro.fatal('height must be from 0.3 to 3 metres')}</xacro:unless>
  <xacro:property name="scale" value="${height / 1.75}"/>
  <xacro:property name="colour" value="skin"/>
  <xacro:property name="effort" value="150"/>
  <xacro:property name="speed" value="20"/>
  <xacro:property name="provenance" value="guardrail"/>
  <xacro:include filename="parts.xacro"/>

  <material name="skin"><color rgba="0.87 0.85 0.8 1"/></material>
  <material name="shirt"><color rgba="0.1 0.55 0.62 1"/></material>
  <material name="trousers"><color rgba="0.2 0.25 0.36 1"/></material>
  <material name="accent"><color rgba="0.95 0.52 0.16 1"/></material>

  <xacro:macro name="vertebra" params="name parent child z twist back forward side">
    <link name="${name}_twist_link"/>
    <link name="${name}_bend_link"/>
    <xacro:hinge name="${name}_twist" parent="${parent}" child="${name}_twist_link" at="${[0,0,z]}" axis="0 0 1" lower="${-twist}" upper="${twist}"/>
    <xacro:hinge name="${name}_bend" parent="${name}_twist_link" child="${name}_bend_link" axis="0 1 0" lower="${-back}" upper="${forward}"/>
    <xacro:hinge name="${name}_tilt" parent="${name}_bend_link" child="${child}" axis="1 0 0" lower="${-side}" upper="${side}"/>
  </xacro:macro>

  <link name="pelvis">
    <xacro:mass kg="10.5" at="${[0,0,0.03]}" size="${[0.19,0.3,0.16]}"/>
    <xacro:capsule a="${[-0.005,-0.065,0.02]}" b="${[-0.005,0.065,0.02]}" radius="0.1" colour="trousers" solid="true"/>
  </link>
  <xacro:vertebra name="lumbar" parent="pelvis" child="abdomen" z="0.1" twist="30" back="30" forward="50" side="30"/>
  <link name="abdomen">
    <xacro:mass kg="9.5" at="${[0,0,0.07]}" size="${[0.18,0.26,0.15]}"/>
    <xacro:capsule a="${[0,-0.042,0.03]}" b="${[0,0.042,0.03]}" radius="0.092" colour="shirt" solid="true"/>
    <xacro:capsule a="${[0,-0.042,0.11]}" b="${[0,0.042,0.11]}" radius="0.092" colour="shirt"/>
    <xacro:rod a="${[0,-0.042,0.03]}" b="${[0,-0.042,0.11]}" radius="0.092" colour="shirt"/>
    <xacro:rod a="${[0,0.042,0.03]}" b="${[0,0.042,0.11]}" radius="0.092" colour="shirt"/>
    <xacro:block at="${[0,0,0.07]}" size="${[0.184,0.084,0.08]}" colour="shirt"/>
  </link>
  <xacro:vertebra name="thoracic" parent="abdomen" child="chest" z="0.15" twist="40" back="30" forward="45" side="30"/>
  <link name="chest">
    <xacro:mass kg="14" at="${[0,0,0.13]}" size="${[0.2,0.3,0.28]}"/>
    <xacro:capsule a="${[0,-0.04,0.05]}" b="${[0,-0.055,0.18]}" radius="0.1" colour="shirt" solid="true"/>
    <xacro:capsule a="${[0,0.04,0.05]}" b="${[0,0.055,0.18]}" radius="0.1" colour="shirt" solid="true"/>
    <xacro:rod a="${[0,-0.055,0.18]}" b="${[0,0.055,0.18]}" radius="0.1" colour="shirt"/>
    <xacro:rod a="${[0,-0.04,0.05]}" b="${[0,0.04,0.05]}" radius="0.1" colour="shirt"/>
    <xacro:block at="${[0,0,0.115]}" size="${[0.2,0.1,0.13]}" colour="shirt"/>
  </link>
  <xacro:vertebra name="neck" parent="chest" child="neck" z="0.3" twist="45" back="35" forward="40" side="25"/>
  <link name="neck">
    <xacro:mass kg="1.1" at="${[0,0,0.04]}"/>
    <xacro:capsule a="${[0,0,-0.02]}" b="${[0,0,0.09]}" radius="0.042"/>
  </link>
  <xacro:vertebra name="skull" parent="neck" child="head" z="0.097" twist="45" back="40" forward="40" side="25"/>
  <link name="head">
    <xacro:mass kg="4.6" at="${[0.015,0,0.07]}" size="${[0.19,0.15,0.21]}"/>
    <xacro:ball at="${[0.012,0,0.088]}" radius="0.092" solid="true"/>
    <xacro:capsule a="${[0.032,0,0.015]}" b="${[0.022,0,0.08]}" radius="0.068"/>
  </link>
  <xacro:weld parent="head" child="visor"/>
  <link name="visor">
    <xacro:capsule a="${[0.082,-0.042,0.072]}" b="${[0.082,0.042,0.072]}" radius="0.03" colour="accent"/>
  </link>

  <!-- s is 1 on the left and -1 on the right. Axes are mirrored, so that an angle means the same on both. -->
  <xacro:macro name="arm" params="side s">
    <link name="${side}_collar_reach_link"/>
    <xacro:hinge name="${side}_collar_reach" parent="chest" child="${side}_collar_reach_link" at="${[0,0.03*s,0.248]}" axis="0 0 ${-s}" lower="-20" upper="25" provenance="design choice"/>
    <xacro:hinge name="${side}_collar_shrug" parent="${side}_collar_reach_link" child="${side}_collar" axis="${s} 0 0" lower="-10" upper="35" provenance="design choice"/>
    <link name="${side}_collar">
      <xacro:mass kg="0.7" at="${[0,0.08*s,0]}"/>
      <xacro:capsule a="${[0,0.03*s,0]}" b="${[0,0.14*s,0]}" radius="0.05" colour="shirt"/>
    </link>

    <!-- The first axis lies where an arm never points, across the chest and behind the back, so the joint cannot lock. -->
    <link name="${side}_shoulder_raise_link"/>
    <link name="${side}_shoulder_sweep_link"/>
    <xacro:hinge name="${side}_shoulder_raise" parent="${side}_collar" child="${side}_shoulder_raise_link" at="${[0,0.151*s,0]}" axis="${0.6428*s} -0.766 0" lower="-170" upper="150"/>
    <xacro:hinge name="${side}_shoulder_sweep" parent="${side}_shoulder_raise_link" child="${side}_shoulder_sweep_link" axis="0 0 ${-s}" lower="-38" upper="135"/>
    <xacro:hinge name="${side}_shoulder_twist" parent="${side}_shoulder_sweep_link" child="${side}_upper_arm" axis="0 1 0" lower="-175" upper="150"/>
    <link name="${side}_upper_arm">
      <xacro:mass kg="2" at="${[0,0.13*s,0]}" size="${[0.08,0.29,0.08]}"/>
      <xacro:ball radius="0.056" colour="shirt"/>
      <xacro:capsule a="${[0,0,0]}" b="${[0,0.15*s,0]}" radius="0.048" colour="shirt"/>
    </link>
    <xacro:weld parent="${side}_upper_arm" child="${side}_upper_arm_skin"/>
    <link name="${side}_upper_arm_skin">
      <xacro:capsule a="${[0,0.05*s,0]}" b="${[0,0.291*s,0]}" radius="0.04" solid="true"/>
    </link>

    <xacro:hinge name="${side}_elbow" parent="${side}_upper_arm" child="${side}_forearm" at="${[0,0.291*s,0]}" axis="0 0 ${-s}" lower="0" upper="155"/>
    <link name="${side}_forearm">
      <xacro:mass kg="0.8" at="${[0,0.07*s,0]}" size="${[0.07,0.14,0.07]}"/>
      <xacro:capsule a="${[0,0,0]}" b="${[0,0.1*s,0]}" radius="0.037" solid="true"/>
    </link>
    <xacro:hinge name="${side}_forearm_roll" parent="${side}_forearm" child="${side}_lower_forearm" at="${[0,0.12*s,0]}" axis="0 1 0" lower="-120" upper="110"/>
    <link name="${side}_lower_forearm">
      <xacro:mass kg="0.4" at="${[0,0.06*s,0]}" size="${[0.05,0.14,0.05]}"/>
      <xacro:capsule a="${[0.007,-0.03*s,0]}" b="${[0.006,0.135*s,0]}" radius="0.025" solid="true"/>
      <xacro:capsule a="${[-0.007,-0.03*s,0]}" b="${[-0.006,0.135*s,0]}" radius="0.025"/>
    </link>
    <link name="${side}_wrist_link"/>
    <xacro:hinge name="${side}_wrist_deviation" parent="${side}_lower_forearm" child="${side}_wrist_link" at="${[0,0.141*s,0]}" axis="0 0 ${-s}" lower="-50" upper="40"/>
    <xacro:hinge name="${side}_wrist_flexion" parent="${side}_wrist_link" child="${side}_hand" axis="${-s} 0 0" lower="-80" upper="85"/>
    <link name="${side}_hand">
      <xacro:mass kg="0.4" at="${[0,0.08*s,0]}" size="${[0.08,0.17,0.03]}"/>
      <xacro:capsule a="${[0,0.02*s,0]}" b="${[0,0.1*s,-0.004]}" radius="0.02" solid="true"/>
      <xacro:capsule a="${[0.018,0.025*s,0]}" b="${[0.026,0.09*s,-0.002]}" radius="0.017"/>
      <xacro:capsule a="${[-0.018,0.025*s,0]}" b="${[-0.026,0.085*s,-0.002]}" radius="0.017"/>
      <xacro:capsule a="${[0.03,0.09*s,0]}" b="${[0.032,0.16*s,-0.025]}" radius="0.0105"/>
      <xacro:capsule a="${[0.01,0.09*s,0]}" b="${[0.011,0.168*s,-0.028]}" radius="0.0105"/>
      <xacro:capsule a="${[-0.01,0.09*s,0]}" b="${[-0.011,0.162*s,-0.028]}" radius="0.0105"/>
      <xacro:capsule a="${[-0.03,0.085*s,0]}" b="${[-0.032,0.143*s,-0.023]}" radius="0.01"/>
      <xacro:capsule a="${[0.022,0.025*s,-0.005]}" b="${[0.066,0.08*s,-0.022]}" radius="0.0125"/>
    </link>
  </xacro:macro>

  <xacro:macro name="leg" params="side s">
    <link name="${side}_hip_flexion_link"/>
    <link name="${side}_hip_abduction_link"/>
    <xacro:hinge name="${side}_hip_flexion" parent="pelvis" child="${side}_hip_flexion_link" at="${[0,0.091*s,0]}" axis="0 -1 0" lower="-50" upper="145"/>
    <xacro:hinge name="${side}_hip_abduction" parent="${side}_hip_flexion_link" child="${side}_hip_abduction_link" axis="${s} 0 0" lower="-35" upper="75"/>
    <xacro:hinge name="${side}_hip_twist" parent="${side}_hip_abduction_link" child="${side}_thigh" axis="0 0 ${s}" lower="-55" upper="75"/>
    <link name="${side}_thigh">
      <xacro:mass kg="8" at="${[0,0,-0.17]}" size="${[0.13,0.13,0.39]}"/>
      <xacro:capsule a="${[0,0,-0.02]}" b="${[0,0,-0.17]}" radius="0.076" colour="trousers"/>
      <xacro:capsule a="${[0,0,-0.1]}" b="${[0,0,-0.28]}" radius="0.068" colour="trousers" solid="true"/>
      <xacro:capsule a="${[0,0,-0.2]}" b="${[0,0,-0.395]}" radius="0.058" colour="trousers"/>
    </link>
    <xacro:hinge name="${side}_knee" parent="${side}_thigh" child="${side}_shin" at="${[0,0,-0.395]}" axis="0 1 0" lower="0" upper="158"/>
    <link name="${side}_shin">
      <xacro:mass kg="3.3" at="${[0,0,-0.19]}" size="${[0.09,0.09,0.44]}"/>
      <xacro:capsule a="${[0,0,0]}" b="${[-0.005,0,-0.2]}" radius="0.054" colour="trousers"/>
      <xacro:capsule a="${[0,0,-0.05]}" b="${[0,0,-0.39]}" radius="0.043" colour="trousers" solid="true"/>
    </link>
    <link name="${side}_ankle_twist_link"/>
    <link name="${side}_ankle_flexion_link"/>
    <xacro:hinge name="${side}_ankle_twist" parent="${side}_shin" child="${side}_ankle_twist_link" at="${[0,0,-0.448]}" axis="0 0 ${s}" lower="-35" upper="35" provenance="design choice"/>
    <xacro:hinge name="${side}_ankle_flexion" parent="${side}_ankle_twist_link" child="${side}_ankle_flexion_link" axis="0 -1 0" lower="-70" upper="50"/>
    <xacro:hinge name="${side}_ankle_roll" parent="${side}_ankle_flexion_link" child="${side}_foot" axis="${s} 0 0" lower="-35" upper="35"/>
    <link name="${side}_foot">
      <xacro:mass kg="1" at="${[0.05,0,-0.045]}" size="${[0.25,0.09,0.06]}"/>
      <xacro:block at="${[0.036,0,-0.068]}" size="${[0.194,0.086,0.024]}" colour="accent" solid="true"/>
      <xacro:capsule a="${[-0.02,0,-0.036]}" b="${[0,0,0.01]}" radius="0.042" colour="accent"/>
      <xacro:capsule a="${[0,0,-0.02]}" b="${[0.105,0,-0.044]}" radius="0.036" colour="accent"/>
    </link>
    <xacro:weld parent="${side}_foot" child="${side}_toe" at="${[0.133,0,-0.08]}"/>
    <link name="${side}_toe">
      <xacro:capsule a="${[0.005,-0.017,0.027]}" b="${[0.005,0.017,0.027]}" radius="0.026" colour="accent"/>
    </link>
  </xacro:macro>

  <xacro:arm side="left" s="1"/>
  <xacro:arm side="right" s="-1"/>
  <xacro:leg side="left" s="1"/>
  <xacro:leg side="right" s="-1"/>
</robot>
