# A bench, as `opaque rig new` laid it out. `opaque mat` prints it at true scale.
# Positions are metres in the arm's base frame, and yaw is in degrees.
# A block's position is the centre of its underside.
version: 1
arm: {{ arm_file }}
# Your real camera's, from `opaque calibrate`. The simulated camera calibrates itself.
calibration: {{ rig.calibration }}

block_width: {{ rig.block_width }}
blocks:
{% for block in rig.blocks %}
  - name: {{ block.name }}
    size: {{ block.size.value }}
    height: {{ block.height }}
    supply:
{% for pose in block.supply %}
      - {{ pose }}
{% endfor %}
{% endfor %}

tower: {{ rig.tower }}
# Where the tool waits, out of the camera's line to the tower.
home: {{ rig.home }}
{% if rig.plane %}
# Where the tool moves in a game in a plane. The arm cannot use all of the usual square.
plane: {centre: {{ rig.plane.centre }}, size: {{ rig.plane.size }}}
{% endif %}

# Boxes that no part of the arm, and no block that it holds, may touch. `person` is the keep-out
# zone where the participant sits. On a real bench, add the walls, the screen and the tripod.
obstacles:
{% for name, box in rig.obstacles.items() %}
  {{ name }}: {centre: {{ box.centre }}, size: {{ box.size }}, yaw: {{ box.yaw }}}
{% endfor %}

limits:
  # In m/s and m/s². Lower the speed to 0.05 for a real arm's first tower.
  tool_speed: {{ rig.limits.tool_speed }}
  tool_acceleration: {{ rig.limits.tool_acceleration }}
  # Kept above the blocks while traversing.
  clearance: {{ rig.limits.clearance }}
  # Seconds by which the camera's stamps lag. `opaque check --measure-delay --accept-lag` sets it.
  camera_lag: 0
