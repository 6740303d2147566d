# A bench, as `opaque rig new` laid it out. `opaque mat` prints it at true scale.
# Positions are metres in the arm's base frame, and yaw is in degrees.
# A block's position is the centre of its underside.
version: 1
arm: arm.yaml
# Your real camera's, from `opaque calibrate`. The simulated camera calibrates itself.
calibration: camera.yaml

block_width: 0.04
blocks:
  - name: red
    size: small
    height: 0.04
    supply:
      - {x: 0.3218, y: 0.3001, z: 0, yaw: 43}
      - {x: 0.373, y: 0.3478, z: 0, yaw: 43}
      - {x: 0.4242, y: 0.3956, z: 0, yaw: 43}
  - name: green
    size: small
    height: 0.04
    supply:
      - {x: 0.246, y: 0.3648, z: 0, yaw: 56}
      - {x: 0.2852, y: 0.4228, z: 0, yaw: 56}
      - {x: 0.3243, y: 0.4808, z: 0, yaw: 56}
  - name: blue
    size: large
    height: 0.06
    supply:
      - {x: 0.1577, y: 0.4108, z: 0, yaw: 69}
      - {x: 0.1828, y: 0.4761, z: 0, yaw: 69}
      - {x: 0.2079, y: 0.5415, z: 0, yaw: 69}
  - name: yellow
    size: large
    height: 0.06
    supply:
      - {x: 0.0612, y: 0.4357, z: 0, yaw: 82}
      - {x: 0.071, y: 0.505, z: 0, yaw: 82}
      - {x: 0.0807, y: 0.5744, z: 0, yaw: 82}

tower: {x: 0.58, y: 0, z: 0, yaw: 0}
# Where the tool waits, out of the camera's line to the tower.
home: {x: 0.246, y: 0.3648, z: 0.24, yaw: 56}

# Boxes that no part of the arm, and no block that it holds, may touch. `person` is the keep-out
# zone where the participant sits. On a real bench, add the walls, the screen and the tripod.
obstacles:
  table: {centre: [0, 0, -0.021], size: [2.1, 2.1, 0.04], yaw: 0}
  person: {centre: [1.03, 0, 0.5], size: [0.6, 1.3, 1], yaw: 0}

limits:
  # In m/s and m/s². Slow, for a first tower.
  tool_speed: 0.05
  tool_acceleration: 0.25
  # Kept above the blocks while traversing.
  clearance: 0.04
