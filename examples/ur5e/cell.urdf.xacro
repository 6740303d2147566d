<?xml version="1.0"?>
<!-- A UR5e with a Robotiq 2F-85, for both the arm's driver and the arm file. -->
<robot xmlns:xacro="http://wiki.ros.org/xacro" name="cell">
  <xacro:arg name="name" default="cell"/>
  <xacro:arg name="ur_type" default="ur5e"/>
  <xacro:arg name="use_mock_hardware" default="false"/>

  <!-- Only the driver gives an address. Planning and simulation need just the two descriptions. -->
  <xacro:arg name="robot_ip" default=""/>
  <xacro:property name="driven" value="${'$(arg robot_ip)' != ''}"/>
  <xacro:include filename="$(find ${'ur_robot_driver' if driven else 'ur_description'})/urdf/ur.urdf.xacro"/>

  <xacro:include filename="$(find robotiq_description)/urdf/ur_to_robotiq_adapter.urdf.xacro"/>
  <xacro:ur_to_robotiq prefix="" parent="tool0" child="gripper_mount"/>

  <!--
  The gripper is on its USB adapter. Its driver ignores a goal's effort, so the force is set here:
  a multiplier of 0 gives 20 N, and 1 gives 235 N.
  -->
  <xacro:include filename="$(find robotiq_description)/urdf/robotiq_2f_85_macro.urdf.xacro"/>
  <xacro:robotiq_gripper
      name="gripper" prefix="" parent="gripper_mount"
      include_ros2_control="${driven}" use_fake_hardware="$(arg use_mock_hardware)"
      com_port="/dev/ttyUSB0" gripper_force_multiplier="0.1">
    <origin xyz="0 0 0" rpy="0 0 0"/>
  </xacro:robotiq_gripper>
</robot>
