"""A part of gazebo.launch.xml. Humble's launch has no `on_exit` in XML before 1.0.9."""

from launch.actions import RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch.events.process import ProcessExited

from launch import LaunchContext, LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([RegisterEventHandler(OnProcessExit(on_exit=_shut_down))])


def _shut_down(event: ProcessExited, context: LaunchContext) -> Shutdown | None:
    is_needed = event.process_name.startswith(("gazebo_server-", "gazebo_bridge-"))
    if is_needed and not context.is_shutdown:
        return Shutdown(reason=f"{event.process_name} has ended")
    return None
