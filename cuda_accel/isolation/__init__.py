"""A backend whose actors live in a worker process, which is replaced when it fails.

Each device has its own workers. One is a fresh `sys.executable`, reached through socket pairs and
anonymous shared memory. Its warnings and log records go to the parent's filters and logger.
"""
