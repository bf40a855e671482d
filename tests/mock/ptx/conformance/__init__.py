"""The same PTX, run on a GPU and on the mock. `record.py` says how to renew the recording."""
