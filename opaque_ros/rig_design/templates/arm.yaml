# An arm, as `opaque rig new` found it in its URDF. Lengths are metres and joint angles radians.
# docs/reference/rigs.md explains every key.
version: 1
# A package:// address, or a path from this file.
urdf: {{ arm.urdf | located }}
{% if arm.xacro %}
xacro: {{ arm.xacro }}
{% endif %}
{% if arm.package_path %}
# Folders that are, or hold, packages which are not installed.
package_path: {{ arm.package_path | map("located") | list }}
{% endif %}
joints:
{% for joint in arm.joints %}
  - {{ joint }}
{% endfor %}
# Its z axis points up. The rig's positions are in this frame.
base_frame: {{ arm.base_frame }}
tool_frame: {{ arm.tool_frame }}
# The posture that the arm keeps closest to.
posture: {{ arm.posture }}
# How far from its goal the controller may leave a joint.
tolerance: {{ arm.tolerance }}
# How hard a plan or a stop may accelerate each joint, in radians a second squared.
# A URDF does not say. Before you use the real arm, enter its maker's limits.
braking:
{% for joint, limit in arm.braking.items() %}
  {{ joint }}: {{ limit }}
{% endfor %}
{% if arm.never_collide %}
# Links whose shapes overlap by design. Neighbours, and the parts of the hand, need not be listed.
never_collide:
{% for pair in arm.never_collide %}
  - {{ pair }}
{% endfor %}
{% endif %}

grasp:
  # From the tool frame to where a block is held: z points out of the hand, and y closes.
  xyz: {{ arm.grasp.xyz }}
  rpy: {{ arm.grasp.rpy }}
  # Degrees by which the hand leans back, so that it reaches the top of a tower.
  tilt: {{ arm.grasp.tilt }}
  # From a held block's top down to that frame.
  depth: {{ arm.grasp.depth }}

gripper:
  # What the driver commands. The URDF's mimic joints follow.
  joints: {{ arm.gripper.joints }}
{% if arm.gripper.followers %}
  # The second joint is at [multiplier, offset] of the first.
  followers: {{ arm.gripper.followers }}
{% endif %}
{% if arm.gripper.fixed_jaw %}
  # One jaw does not move. It is on this side of the grasp's y axis.
  fixed_jaw: {{ arm.gripper.fixed_jaw }}
{% endif %}
  # The gap between the fingers when open, and the first joint's position then and when they touch.
  open_width: {{ arm.gripper.open_width }}
  open_position: {{ arm.gripper.open_position }}
  closed_position: {{ arm.gripper.closed_position }}
{% if arm.gripper.gaps %}
  # [position, gap] in between, measured on the URDF's shapes.
  gaps:
{% for row in arm.gripper.gaps %}
    - {{ row }}
{% endfor %}
{% endif %}
  # Newtons. A ros2_control gripper controller may ignore this, so limit the force in the driver.
  effort: {{ arm.gripper.effort }}
  # The gripper is sent this far inside the block, so that it presses.
  squeeze: {{ arm.gripper.squeeze }}
  # A grasp has worked when the fingers stop this close to the block's width.
  tolerance: {{ arm.gripper.tolerance }}

# The simulator answers to any names. For the real arm, enter those of its driver.
controllers:
  # A joint_trajectory_controller.
  arm: {{ arm.controllers.arm }}
  # A GripperCommand, ParallelGripperCommand or FollowJointTrajectory action.
  gripper: {{ arm.controllers.gripper }}
  joint_states: {{ arm.controllers.joint_states }}
  finger_states: {{ arm.controllers.finger_states }}
