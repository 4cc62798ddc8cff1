"""Suggests allow-lists from a sample of sessions, for `init`, `open` and `doctor`.

`sample` reads, `survey` takes notes with the help of `keys`, `places` judges, and
`printing` writes TOML. Names leave this package. Values never do.
"""
