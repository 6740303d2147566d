# A bench for the SO-101, as `opaque rig new` laid it out, with a faster tool.
# Positions are metres in the arm's base frame, and yaw is in degrees.
# A block's position is the centre of its underside.
version: 1
arm: so101
# Your real camera's, from `opaque calibrate`. The simulated camera calibrates itself.
calibration: camera.yaml

block_width: 0.02
blocks:
  - name: red
    size: small
    height: 0.02
    supply:
      - {x: 0.2015, y: 0.1481, z: -0.0024, yaw: 43}
      - {x: 0.2271, y: 0.172, z: -0.0024, yaw: 43}
      - {x: 0.2527, y: 0.1959, z: -0.0024, yaw: 43}
  - name: green
    size: small
    height: 0.02
    supply:
      - {x: 0.1543, y: 0.1872, z: -0.0024, yaw: 59}
      - {x: 0.1724, y: 0.2172, z: -0.0024, yaw: 59}
      - {x: 0.1904, y: 0.2472, z: -0.0024, yaw: 59}
  - name: blue
    size: large
    height: 0.03
    supply:
      - {x: 0.0983, y: 0.2118, z: -0.0024, yaw: 75}
      - {x: 0.1073, y: 0.2456, z: -0.0024, yaw: 75}
      - {x: 0.1164, y: 0.2794, z: -0.0024, yaw: 75}
  - name: yellow
    size: large
    height: 0.03
    supply:
      - {x: 0.0376, y: 0.22, z: -0.0024, yaw: 91}
      - {x: 0.0369, y: 0.255, z: -0.0024, yaw: 91}
      - {x: 0.0363, y: 0.29, z: -0.0024, yaw: 91}

tower: {x: 0.3288, y: -0.0026, z: -0.0024, yaw: 0}
# Where the tool waits, out of the camera's line to the tower.
home: {x: 0.14573, y: 0.19235, z: 0.1176, yaw: 59}
# Where the tool moves in a game in a plane. The arm cannot use all of the usual square.
plane: {centre: {x: 0.2696, y: -0.0021, z: 0.0476, yaw: -0.5}, size: 0.118}

# Boxes that no part of the arm, and no block that it holds, may touch. `person` is the keep-out
# zone where the participant sits. On a real bench, add the walls, the screen and the tripod.
obstacles:
  table: {centre: [0.0388, 0, -0.0234], size: [0.9, 0.9, 0.04], yaw: 0}
  person: {centre: [0.7788, -0.0026, 0.4976], size: [0.6, 1.3, 1], yaw: 0}

limits:
  # In m/s and m/s². Lower the speed to 0.05 for a real arm's first tower.
  tool_speed: 0.15
  tool_acceleration: 0.75
  # Kept above the blocks while traversing.
  clearance: 0.02
  # Seconds by which the camera's stamps lag. `opaque check --measure-delay --accept-lag` sets it.
  camera_lag: 0
