# In place of so_arm101_description's own. It leaves out the velocities: feetech_ros2_driver 0.2.2
# does not decode their sign, so a joint that turns backwards reads over 50 rad/s.
controller_manager:
  ros__parameters:
    update_rate: 50  # Hz
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    joint_trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    gripper_controller:
      type: parallel_gripper_action_controller/GripperActionController

joint_state_broadcaster:
  ros__parameters:
    joints:
      - shoulder_pan_joint
      - shoulder_lift_joint
      - elbow_flex_joint
      - wrist_flex_joint
      - wrist_roll_joint
      - gripper_joint
    interfaces: [position]

joint_trajectory_controller:
  ros__parameters:
    joints:
      - shoulder_pan_joint
      - shoulder_lift_joint
      - elbow_flex_joint
      - wrist_flex_joint
      - wrist_roll_joint
    command_interfaces: [position]
    state_interfaces: [position]

gripper_controller:
  ros__parameters:
    joint: gripper_joint
    # A jaw that stops on a block has done its job.
    allow_stalling: true
