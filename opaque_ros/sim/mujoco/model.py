"""Builds a `Scene` as a MuJoCo model."""

import math
from typing import Any

import numpy as np

from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import yaw_quaternion
from opaque_ros.rig.links import mimics
from opaque_ros.rig.mujoco_arm import ArmJoints, arm_spec, mujoco
from opaque_ros.rig.tool_plane import MAX_GOAL_MARKS
from opaque_ros.rig.urdf import joint_limits, read_urdf
from opaque_ros.sim.scene import WOOD_DENSITY, BoxShape, Scene, SceneCamera
from opaque_ros.sim.world import SERVO_TIME_CONSTANT, finger_stiffness

TIMESTEP = 0.0025
"""Seconds."""
ARM_GROUP = 1
"""The geom group of the arm's collision shapes, by which a view can hide them."""
BACKLASH = "backlash of "
"""Starts the name of the passive joint that is a driven joint's free play."""

_STIFFNESS_PER_EFFORT = 150.0
"""An arm joint's stiffness in N·m/rad, for each N·m of its effort limit."""
_STIFFNESS_PER_INERTIA = 1000.0
"""The same for each kg·m² that the joint turns, where the URDF's effort is missing or too low."""
_MIN_INERTIA = 0.1
"""In kg·m². A servo that is tuned for less would yield to the touch of a block."""
_STIFF_SOLREF, _STIFF_SOLIMP = (2 * TIMESTEP, 1), (0.99, 0.999, 0.001, 0.5, 2)
"""MuJoCo's settings for a constraint that hardly yields."""
_BACKLASH_FRICTION = 0.005
"""In N·m, within a joint's free play."""
_BACKLASH_INERTIA = 0.001
"""In kg·m²."""
_ARM, _OBJECTS = 1, 2
"""Bits of MuJoCo's `contype` and `conaffinity` masks. The arm does not collide with itself."""


def scene_spec(scene: Scene) -> Any:
    """An `MjSpec` with the arm, its servos, the room, the blocks, the hand and both cameras."""
    spec = arm_spec(scene.rig.arm)
    _prepare_arm(spec)
    _add_servos(spec, scene.rig.arm)
    _add_backlash(spec, scene.rig.arm)
    for shape in scene.furniture:
        _add_box(spec.worldbody, shape)
    _add_blocks(spec, scene)
    _add_hand(spec, scene)
    _add_goal_marks(spec, scene)
    _stiffen_contacts(spec)
    _add_camera(spec, "camera", scene.camera)
    _add_camera(spec, "portrait", scene.portrait)
    _set_up_rendering(spec, scene)
    return spec


def _prepare_arm(spec: Any) -> None:
    """Compensate for gravity, colour the arm, and keep it from colliding with itself."""
    for body in spec.bodies:
        body.gravcomp = 1
    for geom in spec.geoms:
        geom.rgba, geom.group = (0.93, 0.93, 0.94, 1), ARM_GROUP
        geom.contype, geom.conaffinity = _ARM, 0


def _add_servos(spec: Any, arm: ArmModel) -> None:
    """A servo for each of the arm file's joints. The other mimic joints are geared to theirs."""
    robot = read_urdf(arm)
    efforts = joint_limits(robot, "effort")
    stiffnesses = {
        name: max(_STIFFNESS_PER_EFFORT * efforts.get(name, 0), _STIFFNESS_PER_INERTIA * inertia)
        for name, inertia in zip(arm.joints, _joint_inertias(spec, arm), strict=True)
    }
    stiffnesses |= dict.fromkeys(arm.gripper.joints, finger_stiffness(arm.gripper))
    for name, stiffness in stiffnesses.items():
        damping = stiffness * SERVO_TIME_CONSTANT
        # The geared drive's inertia. With less, stiff contacts chatter and a held block creeps by
        # millimetres.
        spec.joint(name).armature = 2 * damping * TIMESTEP
        if name in arm.joints:
            spec.joint(name).actfrcrange = np.array([-1, 1]) * stiffness / _STIFFNESS_PER_EFFORT
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=stiffness, kv=damping)
    for name, (source, multiplier, offset) in mimics(robot).items():
        if source in stiffnesses and name not in stiffnesses:
            spec.joint(name).armature = spec.joint(source).armature
            spec.joint(name).limited = mujoco.mjtLimited.mjLIMITED_FALSE
            gearing = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=source)
            gearing.data[:2] = offset, multiplier
            gearing.solref, gearing.solimp = _STIFF_SOLREF, _STIFF_SOLIMP


def _joint_inertias(spec: Any, arm: ArmModel) -> list[float]:
    """What each of the arm's joints turns in its usual posture, in kg·m²."""
    model = spec.compile()
    data, joints = mujoco.MjData(model), ArmJoints(model, arm)
    joints.place(data, np.r_[arm.posture, arm.gripper.positions(arm.gripper.open_position)])
    mujoco.mj_forward(model, data)
    inertias, torques = [], np.zeros(model.nv)
    for index in joints.velocities[: len(arm.joints)]:
        mujoco.mj_mulM(model, data, torques, np.eye(model.nv)[index])
        inertias.append(max(float(torques[index]), _MIN_INERTIA))
    return inertias


def _add_backlash(spec: Any, arm: ArmModel) -> None:
    """Let each link turn freely by the backlash, where its joint's encoder cannot see it."""
    half_play = math.radians(arm.servos.backlash) / 2
    for joint in map(spec.joint, (*arm.joints, *arm.gripper.joints)):
        if half_play and joint.type == mujoco.mjtJoint.mjJNT_HINGE:
            joint.parent.add_joint(
                name=f"{BACKLASH}{joint.name}",
                axis=joint.axis,
                range=(-half_play, half_play),
                frictionloss=_BACKLASH_FRICTION,
                armature=_BACKLASH_INERTIA,
                solref_limit=_STIFF_SOLREF,
                solimp_limit=_STIFF_SOLIMP,
            )


def _add_blocks(spec: Any, scene: Scene) -> None:
    for block in scene.blocks:
        start = block.start
        body = spec.worldbody.add_body(
            name=block.id, pos=start.position, quat=yaw_quaternion(start.yaw)
        )
        body.add_freejoint(name=block.id)
        for shape in block.shapes:
            _add_box(body, shape)


def _add_box(body: Any, shape: BoxShape) -> None:
    body.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        pos=shape.centre,
        size=np.divide(shape.size, 2),
        rgba=(*shape.colour, 1),
        density=WOOD_DENSITY if shape.solid else 0,
        contype=_OBJECTS if shape.solid else 0,
        conaffinity=_ARM | _OBJECTS if shape.solid else 0,
    )


def _add_hand(spec: Any, scene: Scene) -> None:
    hand = spec.worldbody.add_body(name="person", mocap=True, pos=scene.hand_rest.position)
    for shape in scene.hand:
        hand.add_geom(
            type=mujoco.mjtGeom.mjGEOM_CAPSULE,
            fromto=(*shape.start, *shape.end),
            size=(shape.radius, 0, 0),
            rgba=(*shape.colour, 1),
            contype=0,
            conaffinity=0,
        )


def _add_goal_marks(spec: Any, scene: Scene) -> None:
    """They follow the hand among the mocap bodies."""
    for _ in range(MAX_GOAL_MARKS):
        mark = spec.worldbody.add_body(mocap=True, pos=scene.unused_mark.position)
        for shape in scene.goal_mark:
            _add_box(mark, shape)


def _stiffen_contacts(spec: Any) -> None:
    """MuJoCo's default contacts creep, so that a six-block tower falls within two minutes."""
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 10
    for geom in spec.geoms:
        geom.solref, geom.solimp = _STIFF_SOLREF, _STIFF_SOLIMP


def _add_camera(spec: Any, name: str, camera: SceneCamera) -> None:
    forward = np.subtract(camera.target, camera.position)
    right = np.cross(forward, (0, 0, 1))
    up = np.cross(right, forward)
    spec.worldbody.add_camera(
        name=name, pos=camera.position, xyaxes=(*right, *up), fovy=camera.field_of_view
    )


def _set_up_rendering(spec: Any, scene: Scene) -> None:
    visual = spec.visual
    visual.global_.offwidth = scene.camera.width
    visual.global_.offheight = scene.camera.height
    # Shadows and antialiasing make a software renderer seven times slower.
    visual.quality.offsamples = visual.quality.shadowsize = 0
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = 12, 6, 1
    visual.headlight.ambient = (0.42, 0.42, 0.42)
    visual.headlight.diffuse = (0.30, 0.30, 0.30)
    visual.headlight.specular = (0, 0, 0)
    visual.map.znear = 0.1 * scene.rig.scale
    spec.stat.extent, spec.stat.center = 1.5, scene.rig.tower.position
    spec.worldbody.add_light(
        type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
        pos=(1.2, -1.0, 2.0),
        dir=scene.light,
        diffuse=(0.5, 0.5, 0.5),
        specular=(0, 0, 0),
    )
