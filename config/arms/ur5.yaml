# A Universal Robots UR5 with a plain parallel gripper, as `opaque rig new` found it in its URDF.
# Lengths are metres and joint angles radians.
# docs/reference/rigs.md explains every key.
version: 1
# A package:// address, or a path from this file.
urdf: ur5.urdf.xacro
joints:
  - shoulder_pan_joint
  - shoulder_lift_joint
  - elbow_joint
  - wrist_1_joint
  - wrist_2_joint
  - wrist_3_joint
# Its z axis points up. The rig's positions are in this frame.
base_frame: base_link
tool_frame: tool0
# The posture that the arm keeps closest to.
posture: [0.47, -1.52, 1.9, -1.96, -1.57, 1.35]
# How far from its goal the controller may leave a joint.
tolerance: 0.01
# How hard a plan or a stop may accelerate each joint, in radians a second squared.
# These are the limits in Universal Robots' MoveIt configuration.
braking:
  shoulder_pan_joint: 5
  shoulder_lift_joint: 5
  elbow_joint: 5
  wrist_1_joint: 5
  wrist_2_joint: 5
  wrist_3_joint: 5

grasp:
  # From the tool frame to where a block is held: z points out of the hand, and y closes.
  xyz: [0, 0, 0.122]
  rpy: [0, 0, 3.14159]
  # Degrees by which the hand leans back, so that it reaches the top of a tower.
  tilt: 0
  # From a held block's top down to that frame.
  depth: 0.015

gripper:
  # What the driver commands. The URDF's mimic joints follow.
  joints: [left_finger_joint]
  # The gap between the fingers when open, and the first joint's position then and when they touch.
  open_width: 0.08
  open_position: 0.04
  closed_position: 0
  # Newtons. A ros2_control gripper controller may ignore this, so limit the force in the driver.
  effort: 20
  # The gripper is sent this far inside the block, so that it presses.
  squeeze: 0.01
  # A grasp has worked when the fingers stop this close to the block's width.
  tolerance: 0.004

# The simulator answers to any names. For the real arm, enter those of its driver.
controllers:
  # A joint_trajectory_controller.
  arm: arm_controller
  # A GripperCommand, ParallelGripperCommand or FollowJointTrajectory action.
  gripper: gripper_controller/gripper_cmd
  joint_states: joint_states
  finger_states: joint_states
