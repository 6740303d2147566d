# The 2F-85's controller. robotiq_description's own file asks for effort and velocity interfaces
# that its driver does not have.
robotiq_gripper_controller:
  ros__parameters:
    type: parallel_gripper_action_controller/GripperActionController
    joint: robotiq_85_left_knuckle_joint
    # Fingers that stop on a block have done their job. The driver always reports a velocity of 0.
    allow_stalling: true
    stall_timeout: 0.5
