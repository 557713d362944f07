"""The one error that Praxigram raises on purpose."""


class InputError(ValueError):
    """Data or an option that cannot be used.

    The message names the file, the place in it and the remedy. The command line prints it
    without a traceback and exits with status 2.
    """


class ClusterError(InputError):
    """The cluster that was asked for cannot be reached or used."""
