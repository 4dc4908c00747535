"""The one exception family. A message names the cause, and the fix where there is one."""


class BackstoryError(Exception):
    """Something the user can understand and act on; shown without a traceback."""


class InvalidInputError(BackstoryError):
    """An argument, setting or file that Backstory refuses."""


class NotFoundError(BackstoryError):
    """An id that names nothing."""


class StoreError(BackstoryError):
    """The store cannot be opened, read or written."""
