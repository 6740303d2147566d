<?xml version="1.0"?>
<!-- A plain parallel gripper, for an arm whose description has none. It points along the z axis of
     the link `parent`, opens to 90 mm, and is no maker's model. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="gripper_box" params="name size xyz mass">
    <link name="${name}">
      <visual>
        <origin xyz="${xyz}"/>
        <geometry><box size="${size}"/></geometry>
        <material name="gripper_grey"><color rgba="0.25 0.26 0.28 1"/></material>
      </visual>
      <collision>
        <origin xyz="${xyz}"/>
        <geometry><box size="${size}"/></geometry>
      </collision>
      <inertial>
        <origin xyz="${xyz}"/>
        <mass value="${mass}"/>
        <inertia ixx="${mass / 1000}" iyy="${mass / 1000}" izz="${mass / 1000}"
                 ixy="0" ixz="0" iyz="0"/>
      </inertial>
    </link>
  </xacro:macro>

  <xacro:macro name="gripper_finger" params="name side">
    <xacro:gripper_box name="${name}" size="0.02 0.01 0.06" xyz="0 ${side * 0.005} 0.03"
                       mass="0.03"/>
    <joint name="${name}_joint" type="prismatic">
      <parent link="gripper_body"/>
      <child link="${name}"/>
      <origin xyz="0 0 0.07"/>
      <axis xyz="0 ${side} 0"/>
      <limit lower="0" upper="0.045" effort="100" velocity="0.2"/>
      <xacro:if value="${side == -1}"><mimic joint="left_finger_joint"/></xacro:if>
    </joint>
  </xacro:macro>

  <xacro:macro name="sliding_fingers" params="parent">
    <xacro:gripper_box name="gripper_body" size="0.05 0.115 0.068" xyz="0 0 0.036" mass="0.7"/>
    <joint name="gripper_mount" type="fixed">
      <parent link="${parent}"/>
      <child link="gripper_body"/>
    </joint>
    <xacro:gripper_finger name="left_finger" side="1"/>
    <xacro:gripper_finger name="right_finger" side="-1"/>
  </xacro:macro>
</robot>
