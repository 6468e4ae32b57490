"""The exceptions that ancplug raises on purpose."""


class AncplugError(Exception):
    """A failure whose message is all that the user needs."""


class InputError(AncplugError, ValueError):
    """A file, an object or an option cannot be used as given."""


class PluginError(AncplugError):
    """A plugin is unknown, cannot be loaded, raised, or broke its hook's contract."""


class WorkerError(AncplugError):
    """A worker process died."""
