<?xml version="1.0"?>
<!-- Eight bones of 0.1 m on ball joints. -->
<robot name="tail" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="parts.xacro"/>
  <link name="bone0"/>
  <xacro:macro name="bones" params="n">
    <xacro:ball name="joint${n}" parent="bone${n - 1}" child="bone${n}" at="${'0.1 0 0' if n > 1 else '0 0 0.6'}" most="1.5"/>
    <xacro:bone name="bone${n}" length="0.1" girth="0.05" rgb="${'0.95 0.52 0.16' if n % 2 else '0.1 0.55 0.62'}"/>
    <xacro:if value="${n &lt; 8}"><xacro:bones n="${n + 1}"/></xacro:if>
  </xacro:macro>
  <xacro:bones n="1"/>
  <xacro:frame name="tip" parent="bone8" at="0.1 0 0"/>
</robot>
