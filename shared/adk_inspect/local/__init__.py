"""The command line, the loopback server and the demo. Never part of a deployed function."""
