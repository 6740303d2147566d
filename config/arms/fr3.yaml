# Franka Research 3 with the Franka Hand, as franka_ros2 3.4.0 starts it with
#   ros2 launch franka_fr3_moveit_config moveit.launch.py robot_ip:=ADDRESS
# panda.yaml explains the keys.
version: 1
urdf: package://franka_description/robots/fr3/fr3.urdf.xacro
xacro: {hand: "true", ee_id: franka_hand}
joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
base_frame: fr3_link0
tool_frame: fr3_hand_tcp
posture: [0.0, -0.4, 0.0, -2.4, 0.0, 2.0, 0.785]
# Its controller commands torque, with no integral gain, so friction leaves the joints a little short.
tolerance: 0.02
# The FR3's limits in libfranka.
braking:
  fr3_joint1: 10
  fr3_joint2: 10
  fr3_joint3: 10
  fr3_joint4: 10
  fr3_joint5: 10
  fr3_joint6: 10
  fr3_joint7: 10

gripper:
  joints: [fr3_finger_joint1, fr3_finger_joint2]
  open_width: 0.07
  open_position: 0.035
  closed_position: 0.0
  effort: 30
  force_controlled: true
  squeeze: 0.008
  tolerance: 0.003

# The gripper's node is franka_gripper, although that MoveIt config calls it fr3_gripper.
# Its `joint_states` is only a relay: it lacks the fingers' real positions, and repeats the arm's after a reflex.
controllers:
  arm: fr3_arm_controller
  gripper: franka_gripper/gripper_action
  joint_states: franka/joint_states
  finger_states: franka_gripper/joint_states

moveit:
  package: franka_fr3_moveit_config
  group: fr3_arm
  srdf: package://franka_description/robots/fr3/fr3.srdf.xacro
  joint_limits: config/fr3_joint_limits.yaml
