"""Panels, run lists, alerts and backfill over the rows that the recorder writes."""
