<?xml version="1.0"?>
<!-- The UR5 of example-robot-data, with a parallel gripper on its flange. -->
<robot name="ur5" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find example-robot-data)/robots/ur_description/urdf/ur5_robot.urdf"/>
  <xacro:include filename="sliding_fingers.xacro"/>
  <xacro:sliding_fingers parent="tool0"/>
</robot>
