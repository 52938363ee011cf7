"""The databases that hold saves and results: SQLite in the state folder, or PostgreSQL."""
