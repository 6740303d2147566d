# An SO-101 under ros2_so_arm100: what `opaque rig new` found, with its driver's names.
# Lengths are metres and joint angles radians.
# docs/reference/rigs.md explains every key.
version: 1
# A package:// address, or a path from this file.
urdf: package://so_arm101_description/urdf/so_arm101.urdf.xacro
joints:
  - shoulder_pan_joint
  - shoulder_lift_joint
  - elbow_flex_joint
  - wrist_flex_joint
  - wrist_roll_joint
# Its z axis points up. The rig's positions are in this frame.
base_frame: base_link
tool_frame: gripper_frame_link
# The posture that the arm keeps closest to.
posture: [-0.66, -0.83, 1.16, 0.37, -1.57]
# How far from its goal the controller may leave a joint. The servos yield to the arm's weight.
tolerance: 0.03
# How hard a plan or a stop may accelerate each joint, in radians a second squared.
# feetech_ros2_driver lets its servos accelerate at 7.6.
braking:
  shoulder_pan_joint: 5
  shoulder_lift_joint: 5
  elbow_flex_joint: 5
  wrist_flex_joint: 5
  wrist_roll_joint: 5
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
  joints: [gripper_joint]
  # One jaw does not move. It is on this side of the grasp's y axis.
  fixed_jaw: -1
  # The gap between the fingers when open, and the first joint's position then and when they touch.
  open_width: 0.04
  open_position: 0.51286
  closed_position: -0.019
  # [position, gap] in between, measured on the URDF's shapes.
  gaps:
    - [0.05463, 0.0058]
    - [0.10847, 0.01]
    - [0.1617, 0.0143]
    - [0.21877, 0.0186]
    - [0.27768, 0.0229]
    - [0.33634, 0.0272]
    - [0.39495, 0.0314]
    - [0.45372, 0.0357]
  # Newtons. The driver ignores this: the force comes from `squeeze`.
  effort: 20
  # The gripper is sent this far inside the block, so that it presses.
  squeeze: 0.005
  # A grasp has worked when the fingers stop this close to the block's width.
  tolerance: 0.002

controllers:
  arm: joint_trajectory_controller
  gripper: gripper_controller/gripper_cmd
