"""A pointing right hand and its forearm, drawn as shaded, tapering capsules."""

from dataclasses import dataclass

import cv2
import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.simulation.video.panel import Field, Image
from praxigram.simulation.video.view import View

SKINS = ((196, 212, 244), (146, 180, 226), (100, 140, 190), (60, 88, 134), (38, 48, 72))
"""Blue, green and red of five skin tones, from very light to very dark."""

# Millimetres from the underside of the fingertip: to the right, towards the elbow, up, and radius.
_JOINTS = {
    "tip": (0, 0, 5, 7),
    "index": (1, 38, 29, 9),
    "index knuckle": (5, 80, 46, 12),
    "middle": (22, 56, 34, 10),
    "middle knuckle": (24, 82, 48, 13),
    "ring": (40, 63, 32, 9.5),
    "ring knuckle": (41, 87, 46, 12),
    "little": (56, 74, 30, 8.5),
    "little knuckle": (56, 95, 42, 11),
    "thumb": (-20, 80, 28, 9),
    "thumb root": (8, 138, 44, 18),
    "palm": (29, 108, 44, 35),
    "wrist": (30, 165, 56, 26),
    "elbow": (40, 420, 110, 40),
}
_BONES = (
    ("wrist", "elbow"),
    ("palm", "wrist"),
    ("thumb", "thumb root"),
    *((finger, f"{finger} knuckle") for finger in ("index", "middle", "ring", "little")),
    ("tip", "index"),
)
_ENDS = np.array([[list(_JOINTS).index(joint) for joint in bone] for bone in _BONES])
_SHAPE = np.array(list(_JOINTS.values())) / 1000
_THICKNESS = 0.7
"""Fingers and arms are wider than they are thick."""
_SHEEN = 36
"""Grey levels of the white light that skin of any tone reflects. It gives dark skin its shape."""
_SHOULDER = (0.4, 0.85)
_SHADOW_SLANT = (-0.45, 0.25)
_SHADOW_SHRINK = 4


@dataclass(frozen=True)
class Layer:
    """The hand alone: its shade and sheen (0 where it is absent) and its depth (infinite there)."""

    shade: Field
    sheen: Field
    depth: Field


def pose_joints(tip: Floats) -> Floats:
    """Return the joints in space, (14, 3), for an arm that reaches from the shoulder to `tip`."""
    back = np.array(_SHOULDER) - tip[:2]
    x, y = back / np.linalg.norm(back)
    return np.asarray(tip + _SHAPE[:, :3] @ np.array([[y, -x, 0], [x, y, 0], [0, 0, -1]]))


def _circles(joints: Floats, view: View) -> Floats:
    """Return x, y, depth and radius in pixels of both ends of each bone, (bones, 2, 4)."""
    seen = view.project(joints)
    return np.asarray(np.column_stack([seen, _SHAPE[:, 3] * view.lens.fx / seen[:, 2]])[_ENDS])


def draw_hand(joints: Floats, view: View) -> Layer:
    """Draw the hand as the camera sees it."""
    shape = view.size[::-1]
    layer = Layer(
        np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.full(shape, np.inf, np.float32)
    )
    for ends in _circles(joints, view):
        _draw_bone(layer, ends, view)
    # Skin covers the bones, so the creases between them are soft, and so is the light on it.
    cover = (layer.shade > 0).astype(np.float32)
    side = 2 * round(view.size[0] / 160) + 1
    weight = cover / np.maximum(cv2.blur(cover, (side, side)), 1e-3)
    shade, sheen = (
        np.asarray(weight * cv2.blur(each, (side, side)), np.float32)
        for each in (layer.shade, layer.sheen)
    )
    return Layer((2 * shade + layer.shade) / 3, sheen, layer.depth)


def _draw_bone(layer: Layer, ends: Floats, view: View) -> None:
    left, top = np.clip((ends[:, :2] - ends[:, 3:]).min(axis=0), 0, view.size).astype(int)
    right, bottom = np.clip((ends[:, :2] + ends[:, 3:]).max(axis=0) + 1, 0, view.size).astype(int)
    x0, y0, z0, r0 = ends[0].tolist()
    dx, dy, dz, dr = (ends[1] - ends[0]).tolist()
    x = np.arange(left, right, dtype=np.float32) - x0
    y = np.arange(top, bottom, dtype=np.float32)[:, None] - y0
    along = np.clip((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1)
    radius = r0 + along * dr
    across, down = (x - along * dx) / radius, (y - along * dy) / radius
    bulge = np.sqrt(np.maximum(1 - across * across - down * down, 0))
    depth = (z0 + along * dz) * (1 - bulge * radius * (_THICKNESS / view.lens.fx))
    box = np.s_[top:bottom, left:right]
    nearest = (bulge > 0) & (depth < layer.depth[box])
    np.copyto(layer.depth[box], depth, where=nearest)
    np.copyto(layer.shade[box], 0.6 + 0.4 * bulge + 0.14 * across - 0.08 * down, where=nearest)
    facing = np.maximum(0.3 * across - 0.3 * down + 0.9 * bulge, 0)
    np.copyto(layer.sheen[box], _SHEEN * facing**6, where=nearest)


def daylight(joints: Floats, view: View) -> Field:
    """Return the share of light that gets past the hand to the panel, at a quarter of full size."""
    fallen = joints - joints[:, 2:] * np.array([*_SHADOW_SLANT, 1])
    width, height = (side // _SHADOW_SHRINK for side in view.size)
    light = np.ones((height, width), np.float32)
    for ends in _circles(fallen, view) / _SHADOW_SHRINK:
        start, end = ends[:, :2].round().astype(int).tolist()
        cv2.line(light, start, end, (0.66,), max(1, round(ends[:, 3].sum())))
    return np.asarray(cv2.GaussianBlur(light, (0, 0), width / 110))


def paint_hand(colour: Image, layer: Layer, skin: int, grain: Field, smear: Floats) -> None:
    """Lay the hand over `colour`, blurred by its movement of `smear` pixels."""
    cover = (layer.shade > 0).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(cover)
    if not width:
        return
    pad = int(np.abs(smear).max()) + 2
    box = np.s_[max(y - pad, 0) : y + height + pad, max(x - pad, 0) : x + width + pad]
    shade = layer.shade[box]
    shade = shade * grain[: shade.shape[0], : shade.shape[1]]
    kernel = blur_kernel(smear)
    shade = np.asarray(cv2.filter2D(shade, -1, kernel))
    sheen = np.asarray(cv2.filter2D(layer.sheen[box], -1, kernel))
    behind = 1 - cv2.filter2D(cover[box].astype(np.float32), -1, kernel)
    blend = cv2.merge([shade * tone + sheen for tone in SKINS[skin]])
    colour[box] = cv2.convertScaleAbs(blend + colour[box] * cv2.merge([behind] * 3))


def blur_kernel(smear: Floats) -> Field:
    """Return the kernel that spreads a point along a movement of `smear` pixels in x and y."""
    reach = np.ceil(np.abs(smear) / 2).astype(int)
    path = np.linspace(-0.5, 0.5, 15)[:, None] * smear
    x, y = (
        np.maximum(1 - np.abs(np.arange(-n, n + 1) - path[:, [axis]]), 0)
        for axis, n in enumerate(reach)
    )
    kernel = y.T @ x
    return np.asarray(kernel / kernel.sum(), np.float32)
