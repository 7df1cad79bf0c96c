"""All that is used of rclpy beyond its documented interface, each with its reason.

test_rclpy_internals.py fails where a distribution has changed one of them.
"""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import SubscriptionEventCallbacks


def parameter_overrides(node: Node) -> dict[str, Any]:
    """rclpy has no public way to list them, and so to see the misspelt ones."""
    return {name: each.value for name, each in node._parameter_overrides.items()}


def answer_every_call(node: Node) -> None:
    """rclpy's own services end the node on a request that they do not expect.

    One is a life cycle transition that is not valid now. Each such gets an empty reply instead.
    """

    def guarded(callback: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def answer(request: Any, response: Any) -> Any:
            try:
                return callback(request, response)
            except Exception as error:
                node.get_logger().warning(f"Refused {type(request).__name__}: {error}")
                return type(response)()

        return answer

    for service in node.services:
        service.callback = guarded(service.callback)


def release_life_cycle(node: Any) -> None:
    """rclpy leaves this alive, and with it the node: a ghost to its peers, and shared memory."""
    node._state_machine.destroy_when_not_in_use()


class _NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class RawSubscriptions:
    """Subscriptions that their own thread waits on, and that give each message's bytes and info.

    The executor would take as long to hand over each copy as the search takes for a landmark.
    """

    def __init__(self, node: Node, kind: Any, topics: Sequence[tuple[str, Any]]) -> None:
        """`topics` has a name and a quality of service for each."""
        self._node, self._kind, self._topics = node, kind, topics
        self._group = _NotForTheExecutor()
        self._subscriptions = [self._subscribe(*each) for each in topics]
        self._alarm = node.create_guard_condition(lambda: None, callback_group=self._group)
        self._waiting = rclpy_implementation.WaitSet(
            len(topics), 1, 0, 0, 0, 0, node.context.handle
        )

    def wake(self) -> None:
        """End a `wait`, from any thread."""
        self._alarm.trigger()

    def wait(self, seconds: float) -> list[int]:
        """The numbers of the subscriptions that have a message."""
        waiting = self._waiting
        waiting.clear_entities()
        waiting.add_guard_condition(self._alarm.handle)
        for subscription in self._subscriptions:
            waiting.add_subscription(subscription.handle)
        waiting.wait(int(1e9 * seconds))
        return [each for each in range(len(self._topics)) if waiting.is_ready("subscription", each)]

    def take(self, number: int) -> tuple[bytes, dict[str, Any]] | None:
        return self._subscriptions[number].handle.take_message(self._kind, True)

    def renew(self, number: int) -> None:
        """Subscribe anew, so that latched publishers send their history again."""
        former, self._subscriptions[number] = (
            self._subscriptions[number],
            self._subscribe(*self._topics[number]),
        )
        self._node.destroy_subscription(former)

    def _subscribe(self, topic: str, qos: Any) -> Any:
        # With rclpy's handler for incompatible publishers, which nobody runs here, each wait would
        # end at once while one is on the topic.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self._node.create_subscription(
            self._kind,
            topic,
            lambda _: None,
            qos,
            callback_group=self._group,
            event_callbacks=quiet,
        )
