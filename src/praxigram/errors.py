"""The errors that Praxigram raises on purpose."""


class InputError(ValueError):
    """Data or an option that cannot be used.

    The message names the file, the place in it and the remedy. The command line prints it
    without a traceback and exits with status 2.
    """


class ClusterError(RuntimeError):
    """The cluster that was asked for cannot be reached or used.

    It is no `InputError`, since an analysis may go on without what its input does not allow.
    """


class FailureError(RuntimeError):
    """Praxigram or a plug-in failed, and left nothing to give. It is no fault of the data."""
