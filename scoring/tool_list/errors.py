class ToolListError(ValueError):
    """The input holds no tool list. The message is one line for the person who brought it."""
