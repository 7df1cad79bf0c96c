"""The settings, each declared once. Keywords, command-line options and ROS parameters follow."""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, TypeVar

from map_clustering_ros.core.base.errors import SettingsError

COMPONENTS = ("visibility", "parallel_efficiency", "predictability", "homogeneity", "regularity")
PLANNING_WEIGHTS = (0.1, 0.25, 0.15, 0.1, 0.4)


@dataclass(frozen=True)
class Rule:
    """What a setting means and which values it takes. Its default gives its type."""

    default: Any
    description: str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    fixed: bool = False  # A node takes it at its start only.

    def checked(self, name: str, value: Any) -> Any:
        """The value in the setting's own type."""
        if isinstance(self.default, tuple):
            is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
            values = tuple(value) if is_list else ()
            value = list(values) if is_list else value
            if not self.default:
                if not is_list or not all(isinstance(each, str) for each in values):
                    raise SettingsError(f"{name} must be a list of names, not {value!r}")
                return values
            if len(values) != len(self.default):
                raise SettingsError(f"{name} must be {len(self.default)} numbers, not {value!r}")
            return tuple(self._number(f"each of {name}", each, float) for each in values)
        if type(self.default) in (int, float):
            return self._number(name, value, type(self.default))
        if self.choices and value not in self.choices:
            raise SettingsError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        if not isinstance(value, type(self.default)):
            kind = "true or false" if isinstance(self.default, bool) else "text"
            raise SettingsError(f"{name} must be {kind}, not {value!r}")
        return value

    def _number(self, name: str, value: Any, kind: type) -> Any:
        is_number = not isinstance(value, bool) and isinstance(value, Real)
        if not (is_number and self.low <= value <= self.high and (kind is float or value % 1 == 0)):
            noun = "a whole number" if kind is int else "a number"
            raise SettingsError(
                f"{name} must be {noun} from {self.low:,.15g} to {self.high:,.15g}, not {value!r}"
            )
        return kind(value)


def setting(default: Any, description: str, **limits: Any) -> Any:
    """Declare a field of a `Declared` dataclass."""
    return field(default=default, metadata={"rule": Rule(default, description, **limits)})


Self = TypeVar("Self", bound="Declared")


@dataclass(frozen=True)
class Declared:
    """A group of settings that checks its values against their rules."""

    def __post_init__(self) -> None:
        for name, rule in self.rules().items():
            object.__setattr__(self, name, rule.checked(name, getattr(self, name)))

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return {each.name: each.metadata["rule"] for each in fields(cls)}

    def changed(self: Self, **values: Any) -> Self:
        """A copy with other values."""
        known = self.rules()
        for name in values:
            if name not in known:
                raise SettingsError(unknown_name(name, known))
        return replace(self, **values)


def unknown_name(name: str, known: Iterable[str]) -> str:
    """The message for a setting that does not exist."""
    similar = difflib.get_close_matches(name, list(known), n=1)
    return f"there is no setting {name!r}" + (f"; did you mean {similar[0]!r}?" if similar else "")


@dataclass(frozen=True)
class Settings(Declared):
    """What a good clustering is, and how to search for it."""

    cluster_size: int = setting(30, "Wanted landmarks per cluster.", low=1, high=1_000_000)
    max_radius: float = setting(
        0.0, "Metres from a cluster's centre that no member exceeds; 0 is off.", high=1e9
    )
    radius_fraction: float = setting(
        0.5,
        "Wanted radius as a share of the map's diagonal, while max_radius is off.",
        low=1e-6,
        high=1,
    )
    weights: tuple[float, ...] = setting(
        (0.2,) * 5, f"Weights of {', '.join(COMPONENTS)}, or 'planning'.", high=1e9
    )
    engine: str = setting(
        "memetic",
        "memetic searches around each change; classic is the 1995 algorithm.",
        choices=("memetic", "classic"),
    )
    population_size: int = setting(20, "Individuals in the population.", low=4, high=1000)
    effort: str = setting(
        "normal", "How long a whole-map run searches.", choices=("quick", "normal", "thorough")
    )
    stability: float = setting(
        0.05,
        "Gain that reassigning a published landmark must bring, in fitness times landmarks.",
        high=1e9,
    )
    niching: str = setting(
        "none",
        "How the population is divided into niches, which keep different clusterings alive.",
        choices=("none", "kmeans", "supervised"),
    )
    seed: int = setting(0, "The same calls and seed give the same result.", high=2**32 - 1)
    place_radius: float = setting(
        0.0, "Metres within which landmarks are one place, and count as one; 0 is off.", high=1e6
    )
    warm_start: bool = setting(
        True, "Go on from the last population; false starts each search afresh, for comparison."
    )

    def __post_init__(self) -> None:
        if isinstance(self.weights, str) and self.weights == "planning":
            object.__setattr__(self, "weights", PLANNING_WEIGHTS)
        super().__post_init__()
        if not any(self.weights):
            raise SettingsError("weights must not all be 0")
        if 0 < self.max_radius < 2 * self.place_radius:
            raise SettingsError(
                f"max_radius must be at least twice place_radius, {2 * self.place_radius:g}, "
                f"for every place to fit in a cluster, not {self.max_radius:g}"
            )
