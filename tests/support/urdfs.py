"""Arms of primitive shapes, as a lab might write them by hand: no masses, and few efforts."""

SIX_JOINTS = [("z", 0.1), ("y", 0.35), ("y", 0.2), ("z", 0.15), ("y", 0.06), ("z", 0.04)]
"""Each joint's axis, and the length of the link that it turns."""
SEVEN_JOINTS = [
    ("z", 0.2),
    ("y", 0.2),
    ("z", 0.2),
    ("y", 0.2),
    ("z", 0.2),
    ("y", 0.08),
    ("z", 0.04),
]
FIVE_JOINTS = [("z", 0.05), ("y", 0.22), ("y", 0.22), ("y", 0.05), ("z", 0.03)]

_AXES = {"x": "1 0 0", "y": "0 1 0", "z": "0 0 1"}


def link(name, *boxes):
    """A link of boxes, each a (size, centre) pair."""
    shapes = "".join(
        f'<collision><origin xyz="{centre}"/><geometry><box size="{size}"/></geometry></collision>'
        for size, centre in boxes
    )
    return f'<link name="{name}">{shapes}</link>'


def joint(name, kind, parent, child, xyz="0 0 0", axis="0 0 1", limits=None, rpy="0 0 0", more=""):
    if limits:
        more += f'<limit lower="{limits[0]}" upper="{limits[1]}" effort="0" velocity="2"/>'
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>{more}</joint>'
    )


def mimic(source, multiplier):
    return f'<mimic joint="{source}" multiplier="{multiplier}"/>'


PALM = link("palm", ("0.1 0.04 0.03", "0 0 0.015"))


def sliding(stroke=0.04, coupled=True):
    """Two fingers that slide along x. Their gap is twice the position, and their tips at z 0.09."""
    follows = mimic("slide", -1) if coupled else ""
    return (
        PALM
        + link("left", ("0.01 0.02 0.06", "0.005 0 0.03"))
        + link("right", ("0.01 0.02 0.06", "-0.005 0 0.03"))
        + joint("slide", "prismatic", "palm", "left", "0 0 0.03", "1 0 0", (0, stroke))
        + joint(
            "other", "prismatic", "palm", "right", "0 0 0.03", "1 0 0", (-stroke, 0), more=follows
        )
    )


def linkage():
    """Two 60 mm cranks that keep their pads parallel. The gap is 0.12 sin(position)."""
    parts = PALM
    for name, side in (("left", 1), ("right", -1)):
        drive, follows = ("crank", "") if side == 1 else ("other", mimic("crank", -1))
        parts += link(f"{name}_crank", ("0.008 0.02 0.06", "0 0 0.03"))
        parts += link(f"{name}_pad", ("0.01 0.02 0.05", f"{-0.005 * side} 0 0.025"))
        at, limits = f"{0.01 * side} 0 0.03", sorted((0, 0.8 * side))
        parts += joint(
            drive, "revolute", "palm", f"{name}_crank", at, "0 1 0", limits, more=follows
        )
        pad = (f"{name}_crank", f"{name}_pad", "0 0 0.06", "0 1 0")
        parts += joint(f"{name}_wrist", "continuous", *pad, more=mimic("crank", -side))
    return parts


def hinged(limits=(-0.33, 1.2)):
    """One jaw on a hinge, which closes on a jaw that is part of the palm."""
    return (
        link("palm", ("0.06 0.04 0.03", "0 0 0.015"), ("0.01 0.02 0.09", "-0.02 0 0.075"))
        + link("jaw", ("0.008 0.02 0.09", "0.004 0 0.045"))
        + joint("hinge", "revolute", "palm", "jaw", "0.015 0 0.03", "0 1 0", limits)
    )


def pincer(limits, side=1):
    """Two hinged jaws that touch at 0. They open toward the sign of `side`."""
    parts = PALM
    for name, way, follows in (("jaw", side, ""), ("other", -side, mimic("jaw", -1))):
        parts += link(name, ("0.008 0.02 0.06", f"{0.004 * way} 0 0.03"))
        parts += joint(name, "revolute", "palm", name, "0 0 0.03", "0 1 0", limits, more=follows)
    return parts


def arm_urdf(joints=SIX_JOINTS, hand=None, tool_rpy="0 0 0", bend=2.4, base_yaw=0):
    """An arm that is upright at zero. Its tool frame is `tool`, and its z joints are endless."""
    parts = [link("world"), link("link0", ("0.1 0.1 0.06", "0 0 0.03"))]
    parts.append(joint("mount", "fixed", "world", "link0", "0.3 0 0.7", rpy=f"0 0 {base_yaw}"))
    below = 0.06
    for number, (axis, length) in enumerate(joints, 1):
        kind, limits = ("continuous", None) if axis == "z" else ("revolute", (-bend, bend))
        ends = f"link{number - 1}", f"link{number}"
        parts.append(link(ends[1], (f"0.04 0.04 {length}", f"0 0 {length / 2}")))
        parts.append(joint(f"joint{number}", kind, *ends, f"0 0 {below}", _AXES[axis], limits))
        below = length
    parts.append(joint("flange", "fixed", f"link{len(joints)}", "palm", f"0 0 {below}"))
    parts += [hand or sliding(), link("tool")]
    parts.append(joint("tool_joint", "fixed", "palm", "tool", "0 0 0.05", rpy=tool_rpy))
    return f'<robot name="arm">{"".join(parts)}</robot>'
