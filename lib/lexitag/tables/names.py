"""Tables as users name them, and as SQL does."""

CATALOG_PREFIX = "table:"
"""Marks a catalog table where a path could stand, as in `table:news.articles`."""


def catalog_name(name: str) -> str:
    """`news.articles`, with or without the prefix, quoted for SQL."""
    return ".".join(map(quoted, name.removeprefix(CATALOG_PREFIX).split(".")))


def delta_name(uri: str) -> str:
    return f"delta.{quoted(uri)}"


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
