# A lab's bench. `opaque teach` copies this file and fills in the poses; the rest is yours to measure.
# Positions are metres in the arm's base frame, and yaw is in degrees.
# A block's position is the centre of its underside.
version: 1
arm: fr3
# From `opaque calibrate`, with a person zone. Paths start from this file's folder.
calibration: camera.yaml

block_width: 0.04
blocks:
  - name: red
    size: small
    height: 0.04
    supply:
      - {x: 0.30, y: 0.25}
      - {x: 0.30, y: 0.34}
      - {x: 0.30, y: 0.43}
  - name: green
    size: small
    height: 0.04
    supply:
      - {x: 0.37, y: 0.25}
      - {x: 0.37, y: 0.34}
      - {x: 0.37, y: 0.43}
  - name: blue
    size: large
    height: 0.06
    supply:
      - {x: 0.44, y: 0.25}
      - {x: 0.44, y: 0.34}
      - {x: 0.44, y: 0.43}
  - name: yellow
    size: large
    height: 0.06
    supply:
      - {x: 0.51, y: 0.25}
      - {x: 0.51, y: 0.34}
      - {x: 0.51, y: 0.43}

tower: {x: 0.55, y: 0.0}
# Where the tool waits, out of the camera's line to the tower.
home: {x: 0.33, y: 0.12, z: 0.30}
# Where the tool moves in a game in a plane. Without this, it is a square behind the tower.
# plane: {centre: {x: 0.42, y: 0.0, z: 0.10}, size: 0.25}

# Boxes that no part of the arm, and no block that it holds, may touch. Add walls, the screen and the tripod.
# The table's top lies a millimetre below the arm's base. `person` is the keep-out zone where the participant sits.
obstacles:
  table: {centre: [0.45, 0.0, -0.021], size: [1.4, 1.3, 0.04]}
  person: {centre: [1.0, 0.0, 0.5], size: [0.6, 1.3, 1.0]}

limits:
  tool_speed: 0.05         # m/s. Slow, for a first tower.
  tool_acceleration: 0.25  # m/s²
  clearance: 0.04          # m, kept above the blocks while traversing
  lean: 0.35               # block widths off the tower's position at which the trial pauses
  heartbeat: 0.75          # s without a beat from a node before the arm is stopped
  hesitation: 1.0          # s for which the arm may stand waiting in one job, in all, before the trial pauses
  camera_silence: 1.0      # s without a frame before the arm is stopped
  camera_delay: 0.5        # s by which a frame may be late; a later one counts as none
  camera_lag: 0            # s by which its stamps lag; `opaque check --measure-delay --accept-lag` sets it
