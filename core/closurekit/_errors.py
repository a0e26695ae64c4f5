"""The exceptions that closurekit raises. A code's content never causes one."""


class ClosurekitError(Exception):
    """A call could not run. The message says what failed and what to try."""


class InputError(ClosurekitError, ValueError):
    """An argument, a reference or a file cannot be used as given."""


class PluginError(ClosurekitError):
    """A plugin is missing, broken, or lacks something that it needs, such as a vocabulary."""


class EncodeError(ClosurekitError):
    """A format cannot write these facts without changing one."""
