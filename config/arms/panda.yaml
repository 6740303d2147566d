# Franka Emika Panda with the Franka Hand. Lengths are metres and joint angles radians.
version: 1
joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
base_frame: panda_link0
# Between the fingertips. Its z axis points out of the hand, and the fingers close along its y axis.
tool_frame: panda_hand_tcp
# The posture that the arm keeps closest to, and starts in when simulated.
posture: [0.0, -0.4, 0.0, -2.4, 0.0, 2.0, 0.785]

gripper:
  joints: [panda_finger_joint1, panda_finger_joint2]
  open_width: 0.07
  # A position-controlled gripper is sent this far inside the block, so that it presses.
  squeeze: 0.008
  # A grasp has worked when the fingers stop this close to the block's width.
  tolerance: 0.003

# What the simulators and the embedded planner load.
urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
