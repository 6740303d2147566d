# A bench, as `opaque rig new` laid it out. `opaque mat` prints it at true scale.
# Positions are metres in the arm's base frame, and yaw is in degrees.
# A block's position is the centre of its underside.
version: 1
arm: arm.yaml
# Your real camera's, from `opaque calibrate`. The simulated camera calibrates itself.
calibration: camera.yaml

block_width: 0.02
blocks:
  - name: red
    size: small
    height: 0.02
    supply:
      - {x: 0.2012, y: 0.1484, z: -0.0024, yaw: 43}
      - {x: 0.2268, y: 0.1723, z: -0.0024, yaw: 43}
      - {x: 0.2524, y: 0.1961, z: -0.0024, yaw: 43}
  - name: green
    size: small
    height: 0.02
    supply:
      - {x: 0.154, y: 0.1874, z: -0.0024, yaw: 59}
      - {x: 0.1721, y: 0.2174, z: -0.0024, yaw: 59}
      - {x: 0.1901, y: 0.2474, z: -0.0024, yaw: 59}
  - name: blue
    size: large
    height: 0.03
    supply:
      - {x: 0.0979, y: 0.2119, z: -0.0024, yaw: 75}
      - {x: 0.107, y: 0.2457, z: -0.0024, yaw: 75}
      - {x: 0.116, y: 0.2795, z: -0.0024, yaw: 75}
  - name: yellow
    size: large
    height: 0.03
    supply:
      - {x: 0.0372, y: 0.22, z: -0.0024, yaw: 91}
      - {x: 0.0366, y: 0.255, z: -0.0024, yaw: 91}
      - {x: 0.036, y: 0.29, z: -0.0024, yaw: 91}

tower: {x: 0.3288, y: -0.0022, z: -0.0024, yaw: 0}
# Where the tool waits, out of the camera's line to the tower.
home: {x: 0.14543, y: 0.19255, z: 0.1176, yaw: 59}

# Boxes that no part of the arm, and no block that it holds, may touch. `person` is the keep-out
# zone where the participant sits. On a real bench, add the walls, the screen and the tripod.
obstacles:
  table: {centre: [0.0388, 0, -0.0234], size: [0.9, 0.9, 0.04], yaw: 0}
  person: {centre: [0.7788, -0.0022, 0.4976], size: [0.6, 1.3, 1], yaw: 0}

limits:
  # In m/s and m/s². Slow, for a first tower.
  tool_speed: 0.05
  tool_acceleration: 0.25
  # Kept above the blocks while traversing.
  clearance: 0.02
