# The SO-101, as `opaque rig new` found it in its URDF, with its servos added.
# Lengths are metres and joint angles radians.
# docs/reference/rigs.md explains every key.
version: 1
# A package:// address, or a path from this file.
urdf: package://example-robot-data/robots/so_arm_description/urdf/so101.urdf
joints:
  - shoulder_pan
  - shoulder_lift
  - elbow_flex
  - wrist_flex
  - wrist_roll
# Its z axis points up. The rig's positions are in this frame.
base_frame: base_link
tool_frame: gripper_frame_link
# The posture that the arm keeps closest to.
posture: [-0.66, -0.83, 1.16, 0.37, -1.52]
# How far from its goal the controller may leave a joint.
tolerance: 0.01
# How hard a plan or a stop may accelerate each joint, in radians a second squared.
# feetech_ros2_driver lets its servos accelerate at 7.6.
braking:
  shoulder_pan: 5
  shoulder_lift: 5
  elbow_flex: 5
  wrist_flex: 5
  wrist_roll: 5
# From the datasheet of its Feetech STS3215 servos. The backlash is in degrees.
servos: {backlash: 0.5, encoder_steps: 4096}

grasp:
  # From the tool frame to where a block is held: z points out of the hand, and y closes.
  xyz: [0, 0, 0.0023]
  rpy: [0, 0, 1.57079]
  # Degrees by which the hand leans back, so that it reaches the top of a tower.
  tilt: 50
  # From a held block's top down to that frame.
  depth: 0.0075

gripper:
  # What the driver commands. The URDF's mimic joints follow.
  joints: [gripper]
  # One jaw does not move. It is on this side of the grasp's y axis.
  fixed_jaw: -1
  # The gap between the fingers when open, and the first joint's position then and when they touch.
  open_width: 0.04
  open_position: 0.33289
  closed_position: -0.19885
  # [position, gap] in between, measured on the URDF's shapes.
  gaps:
    - [-0.12061, 0.0061]
    - [-0.06743, 0.0104]
    - [-0.01416, 0.0146]
    - [0.042, 0.0188]
    - [0.10026, 0.0231]
    - [0.15827, 0.0273]
    - [0.21625, 0.0315]
    - [0.27439, 0.0358]
  # Newtons. A ros2_control gripper controller may ignore this, so limit the force in the driver.
  effort: 20
  # The gripper is sent this far inside the block, so that it presses.
  squeeze: 0.005
  # A grasp has worked when the fingers stop this close to the block's width.
  tolerance: 0.002

# The simulator answers to any names. For the real arm, enter those of its driver.
controllers:
  # A joint_trajectory_controller.
  arm: arm_controller
  # A GripperCommand, ParallelGripperCommand or FollowJointTrajectory action.
  gripper: gripper_controller/follow_joint_trajectory
  joint_states: joint_states
  finger_states: joint_states
