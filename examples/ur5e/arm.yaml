# A UR5e with a Robotiq 2F-85: what `opaque rig new` found, with its driver's names.
# Lengths are metres and joint angles radians.
# docs/reference/rigs.md explains every key.
version: 1
# A package:// address, or a path from this file.
urdf: cell.urdf.xacro
# With your arm's own calibration, add: xacro: {kinematics_params: /path/to/calibration.yaml}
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
posture: [0.44, -1.47, 1.86, -1.96, -1.57, -0.26]
# How far from its goal the controller may leave a joint.
tolerance: 0.01
# How hard a plan or a stop may accelerate each joint, in radians a second squared.
# These are the limits in ur_moveit_config.
braking:
  shoulder_pan_joint: 5
  shoulder_lift_joint: 5
  elbow_joint: 5
  wrist_1_joint: 5
  wrist_2_joint: 5
  wrist_3_joint: 5

grasp:
  # From the tool frame to where a block is held: z points out of the hand, and y closes.
  xyz: [0, 5e-05, 0.16416]
  rpy: [0, 0, -1.5708]
  # Degrees by which the hand leans back, so that it reaches the top of a tower.
  tilt: 0
  # From a held block's top down to that frame.
  depth: 0.015

gripper:
  # What the driver commands. The URDF's mimic joints follow.
  joints: [robotiq_85_left_knuckle_joint]
  # The gap between the fingers when open, and the first joint's position then and when they touch.
  open_width: 0.08
  open_position: 0.05623
  closed_position: 0.80143
  # [position, gap] in between, measured on the URDF's shapes.
  gaps:
    - [0.72226, 0.009]
    - [0.64461, 0.0179]
    - [0.56657, 0.0268]
    - [0.48765, 0.0356]
    - [0.40731, 0.0445]
    - [0.32491, 0.0534]
    - [0.23969, 0.0623]
    - [0.15057, 0.0711]
  # Newtons. The driver ignores this: cell.urdf.xacro sets the force.
  effort: 40
  # The gripper is sent this far inside the block, so that it presses.
  squeeze: 0.01
  # A grasp has worked when the fingers stop this close to the block's width.
  tolerance: 0.004

controllers:
  arm: scaled_joint_trajectory_controller
  gripper: robotiq_gripper_controller/gripper_cmd
