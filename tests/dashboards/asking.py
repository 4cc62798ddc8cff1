"""An analyst's requests."""

A = "/apps/billing"


def answer(site, path, **query):
    return site.read(f"{A}/{path}", "analyst", None, query_string=query)


def panel(site, name, *columns, **query):
    rows = answer(site, f"panels/{name}", **query)["rows"]
    return [tuple(_value(row, column) for column in columns) for row in rows] if columns else rows


def listed(site, query):
    pages = site.pages(f"{A}/runs", "analyst", None, **query)
    return [run["runId"] for page in pages for run in page["runs"]]


def _value(row, column):
    """`problemShare.count` is the count within `problemShare`, or None without that."""
    name, _, inner = column.partition(".")
    return row[name][inner] if inner and row[name] else row[name]
