"""A stored session, read whole: its kept ledger, known values, pages, files and search."""
