"""A backend whose actors live in a worker process, which is replaced when it fails."""
