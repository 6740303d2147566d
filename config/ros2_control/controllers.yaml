# The real controllers of `--controllers ros2_control`, under the names in MoveIt's stock Panda config.
/**/controller_manager:
  ros__parameters:
    update_rate: 100  # Hz
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    panda_arm_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    panda_hand_controller:
      type: parallel_gripper_action_controller/GripperActionController

/**/panda_arm_controller:
  ros__parameters:
    joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
    command_interfaces: [position]
    state_interfaces: [position, velocity]
    # Radians off the path and off the goal, and seconds in which to reach it. The simulator's own controller has the same.
    constraints:
      goal_time: 3.0
      panda_joint1: {trajectory: 0.5, goal: 0.01}
      panda_joint2: {trajectory: 0.5, goal: 0.01}
      panda_joint3: {trajectory: 0.5, goal: 0.01}
      panda_joint4: {trajectory: 0.5, goal: 0.01}
      panda_joint5: {trajectory: 0.5, goal: 0.01}
      panda_joint6: {trajectory: 0.5, goal: 0.01}
      panda_joint7: {trajectory: 0.5, goal: 0.01}

/**/panda_hand_controller:
  ros__parameters:
    joint: panda_finger_joint1
    # Fingers that stop on a block have done their job.
    allow_stalling: true
