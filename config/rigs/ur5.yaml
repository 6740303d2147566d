# A bench for the UR5, as `opaque rig new` laid it out, with a faster tool.
# Positions are metres in the arm's base frame, and yaw is in degrees.
# A block's position is the centre of its underside.
version: 1
arm: ur5
# Your real camera's, from `opaque calibrate`. The simulated camera calibrates itself.
calibration: camera.yaml

block_width: 0.04
blocks:
  - name: red
    size: small
    height: 0.04
    supply:
      - {x: 0.2828, y: 0.2828, z: -0.003, yaw: 45}
      - {x: 0.3323, y: 0.3323, z: -0.003, yaw: 45}
      - {x: 0.3818, y: 0.3818, z: -0.003, yaw: 45}
  - name: green
    size: small
    height: 0.04
    supply:
      - {x: 0.212, y: 0.3392, z: -0.003, yaw: 58}
      - {x: 0.2491, y: 0.3986, z: -0.003, yaw: 58}
      - {x: 0.2862, y: 0.4579, z: -0.003, yaw: 58}
  - name: blue
    size: large
    height: 0.06
    supply:
      - {x: 0.1302, y: 0.3782, z: -0.003, yaw: 71}
      - {x: 0.153, y: 0.4444, z: -0.003, yaw: 71}
      - {x: 0.1758, y: 0.5106, z: -0.003, yaw: 71}
  - name: yellow
    size: large
    height: 0.06
    supply:
      - {x: 0.0418, y: 0.3978, z: -0.003, yaw: 84}
      - {x: 0.0491, y: 0.4674, z: -0.003, yaw: 84}
      - {x: 0.0564, y: 0.537, z: -0.003, yaw: 84}

tower: {x: 0.54, y: 0, z: -0.003, yaw: 0}
# Where the tool waits, out of the camera's line to the tower.
home: {x: 0.212, y: 0.3392, z: 0.237, yaw: 58}

# Boxes that no part of the arm, and no block that it holds, may touch. `person` is the keep-out
# zone where the participant sits. On a real bench, add the walls, the screen and the tripod.
obstacles:
  table: {centre: [0, 0, -0.024], size: [2, 2, 0.04], yaw: 0}
  person: {centre: [0.99, 0, 0.497], size: [0.6, 1.3, 1], yaw: 0}

limits:
  # In m/s and m/s². Lower the speed to 0.05 for a real arm's first tower.
  tool_speed: 0.25
  tool_acceleration: 1.5
  # Kept above the blocks while traversing.
  clearance: 0.04
  # Seconds by which the camera's stamps lag. `opaque check --measure-delay --accept-lag` sets it.
  camera_lag: 0
