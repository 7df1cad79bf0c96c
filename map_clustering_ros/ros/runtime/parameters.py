"""ROS parameters from a group of declared settings."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from map_clustering_ros.core.base.errors import SettingsError
from map_clustering_ros.core.settings import Declared, Rule, unknown_name
from map_clustering_ros.ros.runtime.rclpy_internals import answer_every_call, parameter_overrides

Group = TypeVar("Group", bound=Declared)

_BUILT_IN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class Parameters(Generic[Group]):
    """Declares a group on a node, and keeps `values` current and valid.

    `on_change` may refuse new values with a `SettingsError`.
    """

    def __init__(
        self, node: Node, defaults: Group, on_change: Callable[[Group], None] | None = None
    ) -> None:
        rules, given = defaults.rules(), {}
        self.misspelt: list[str] = []
        for name, value in parameter_overrides(node).items():
            if name.startswith(_BUILT_IN):
                continue
            if name in rules:
                # An empty list in YAML has no type, and arrives as no value.
                given[name] = () if value is None else value
            else:
                self.misspelt.append(unknown_name(name, rules))
                node.get_logger().warning(self.misspelt[-1])
        self.values, self._on_change = defaults.changed(**given), on_change
        for name, rule in rules.items():
            value = getattr(self.values, name)
            node.declare_parameter(name, value, _descriptor(rule), ignore_override=True)
        node.add_on_set_parameters_callback(self._set)
        answer_every_call(node)

    def _set(self, parameters: list[Parameter]) -> SetParametersResult:
        given = {each.name: each.value for each in parameters if each.name in self.values.rules()}
        try:
            values = self.values.changed(**given)
            if self._on_change:
                self._on_change(values)
        except SettingsError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.values = values
        return SetParametersResult(successful=True)


def _descriptor(rule: Rule) -> Any:
    # The rule checks the type. ROS would refuse 5 where 5.0 is meant.
    descriptor = ParameterDescriptor(
        description=rule.description,
        additional_constraints=", ".join(rule.choices),
        read_only=rule.fixed,
        dynamic_typing=True,
    )
    if type(rule.default) is int:
        descriptor.integer_range = [IntegerRange(from_value=int(rule.low), to_value=int(rule.high))]
    elif type(rule.default) is float:
        limits = FloatingPointRange(from_value=float(rule.low), to_value=float(rule.high))
        descriptor.floating_point_range = [limits]
    return descriptor
