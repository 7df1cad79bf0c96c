"""The errors that bad input raises. Each message names its cause."""


class InputError(ValueError):
    """Input that was refused, leaving everything as it was."""


class MapError(InputError):
    """A landmark, route, assignment or file that cannot be used."""


class SettingsError(InputError):
    """A setting that is unknown or out of range."""


class NoPathError(InputError):
    """Two landmarks with no path from one to the other."""
