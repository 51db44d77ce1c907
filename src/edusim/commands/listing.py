from edusim.commands.browse import list_names as list  # noqa: F401
