"""Longitude and latitude as metres east and north of a centre, by azimuthal equidistance."""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import Array

EARTH_RADIUS = 6_371_009.0  # The sphere on which OSMnx measures its lengths.


class Projection(NamedTuple):
    """The centre, in degrees."""

    longitude: float
    latitude: float

    @classmethod
    def around(cls, degrees: Array) -> "Projection":
        """A mean of directions stays right across the 180th meridian."""
        longitude, latitude = _degrees(_directions(degrees).sum(axis=0, keepdims=True))[0].tolist()
        return cls(round(longitude, 6), round(latitude, 6))

    def metres(self, degrees: Array) -> Array:
        east, north, up = (_directions(degrees) @ self._axes().T).T
        angle = np.arctan2(np.hypot(east, north), up)
        return np.column_stack((east, north)) * (EARTH_RADIUS / np.sinc(angle / np.pi))[:, None]

    def degrees(self, metres: Array) -> Array:
        angle = np.hypot(*metres.T) / EARTH_RADIUS
        sideways = metres * (np.sinc(angle / np.pi) / EARTH_RADIUS)[:, None]
        return _degrees(np.column_stack((sideways, np.cos(angle))) @ self._axes())

    def _axes(self) -> Array:
        up, turn = _directions(np.array([self]))[0], math.radians(self.longitude)
        east = np.array([-math.sin(turn), math.cos(turn), 0])
        return np.array([east, np.cross(up, east), up])


def _directions(degrees: Array) -> Array:
    longitude, latitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.column_stack((ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)))


def _degrees(directions: Array) -> Array:
    x, y, z = directions.T
    return np.degrees(np.column_stack((np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)))))
