"""Spans as trees, whose they are, and the answers made of them."""
