<?xml version="1.0" encoding="UTF-8"?>
<!--
The URDF tags that put the simulator, MuJoCo or Gazebo, under ros2_control. The simulator node adds them to the arm's
URDF, with the rig's home as the initial values, and publishes the result on robot_description.
-->
<ros2_control name="simulator" type="system">
  <hardware>
    <plugin>joint_state_topic_hardware_interface/JointStateTopicSystem</plugin>
    <param name="joint_commands_topic">simulator/joint_commands</param>
    <param name="joint_states_topic">simulator/joint_states</param>
    <!-- Send every cycle's command, and not only those that differ from the state. -->
    <param name="trigger_joint_command_threshold">-1</param>
  </hardware>
  <joint name="panda_joint1">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">0.0</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
  <joint name="panda_joint2">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">-0.4</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
  <joint name="panda_joint3">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">0.0</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
  <joint name="panda_joint4">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">-2.4</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
  <joint name="panda_joint5">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">0.0</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
  <joint name="panda_joint6">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">2.0</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
  <joint name="panda_joint7">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">0.785</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
  <joint name="panda_finger_joint1">
    <command_interface name="position"/>
    <state_interface name="position"><param name="initial_value">0.035</param></state_interface>
    <state_interface name="velocity"><param name="initial_value">0.0</param></state_interface>
  </joint>
</ros2_control>
