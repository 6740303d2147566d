# Franka Emika Panda with the Franka Hand. Lengths are metres and joint angles radians.
# docs/reference/rigs.md has further keys, for other grippers and tool frames.
version: 1
# A package:// address, or a path from this file. A .xacro file is expanded, with the arguments under `xacro`.
urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
# Its z axis points up.
base_frame: panda_link0
# Between the fingertips. Its z axis points out of the hand, and the fingers close along its y axis.
tool_frame: panda_hand_tcp
# The posture that the arm keeps closest to, and starts in when simulated.
posture: [0.0, -0.4, 0.0, -2.4, 0.0, 2.0, 0.785]
# How far from its goal the controller may leave a joint.
tolerance: 0.01
# How hard a plan or a stop may accelerate each joint, in radians a second squared: the limits in libfranka 0.9.
braking:
  panda_joint1: 15
  panda_joint2: 7.5
  panda_joint3: 10
  panda_joint4: 12.5
  panda_joint5: 15
  panda_joint6: 20
  panda_joint7: 20

gripper:
  joints: [panda_finger_joint1, panda_finger_joint2]
  # The gap between the fingers when open, and the first joint's position then and when they touch.
  open_width: 0.07
  open_position: 0.035
  closed_position: 0.0
  # Newtons. The Franka Hand is told the block's real width, and presses by itself, with 30 N at the least.
  # A ros2_control gripper controller (an action named gripper_cmd) does neither, whatever these two keys say.
  effort: 30
  force_controlled: true
  # A position-controlled gripper is sent this far inside the block, so that it presses.
  squeeze: 0.008
  # A grasp has worked when the fingers stop this close to the block's width.
  tolerance: 0.003

# ROS names. Without a leading slash they start from the rig's namespace.
controllers:
  arm: panda_arm_controller               # a joint_trajectory_controller
  gripper: panda_gripper/gripper_action   # a GripperCommand or ParallelGripperCommand action
  joint_states: joint_states
  finger_states: joint_states

# The files are in the package's share folder.
moveit:
  package: moveit_resources_panda_moveit_config
  group: panda_arm
  srdf: config/panda.srdf
  joint_limits: config/joint_limits.yaml
