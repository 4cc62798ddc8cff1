"""Read-only readers of what agents store. A backend is imported only when configured."""
