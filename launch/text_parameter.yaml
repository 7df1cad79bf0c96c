# The launch files pass a user's text through this. A param of type str would not do: it is written
# without quotes if it is y, 08 or 1e5, which ROS then takes for a truth value or a number.
# ROS applies sections in the order in which their keys first came, so this key is nobody else's.
/**/**:
  ros__parameters:
    $(var text_name): !!str |2-
      $(var text)
