"""Videos as recordings. `feeder` is the script that tracks them, `process` runs it, and `cache` keeps what it finds."""
