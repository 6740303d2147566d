# The Panda under the controllers of MoveIt's moveit_resources_panda_moveit_config.
# panda.yaml explains the keys.
version: 1
urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
base_frame: panda_link0
tool_frame: panda_hand_tcp
posture: [0.0, -0.4, 0.0, -2.4, 0.0, 2.0, 0.785]
tolerance: 0.01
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
  open_width: 0.07
  open_position: 0.035
  closed_position: 0.0
  # The controller goes to a position and ignores this. The hardware's own limit sets the force.
  effort: 30
  squeeze: 0.008
  tolerance: 0.003

controllers:
  arm: panda_arm_controller
  gripper: panda_hand_controller/gripper_cmd
# For `--controllers ros2_control`, in place of the generated parameters.
ros2_control: package://moveit_resources_panda_moveit_config/config/ros2_controllers.yaml

moveit:
  package: moveit_resources_panda_moveit_config
  group: panda_arm
  srdf: config/panda.srdf
  joint_limits: config/joint_limits.yaml
