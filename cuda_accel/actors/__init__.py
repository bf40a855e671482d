"""Mailboxes, workers, futures and supervision. Nothing here knows CUDA."""
