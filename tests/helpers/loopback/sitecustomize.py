"""With this folder on PYTHONPATH, Python notes each address that it uses, and refuses others."""

import os
import sys


def _hear(event, args):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        host = args[1][0] if isinstance(args[1], tuple) else "127.0.0.1"  # A Unix socket.
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = args[0]
    else:
        return
    with open(os.environ["ADDRESSES_USED"], "a") as file:
        print(os.getpid(), host, file=file)
    if host != "127.0.0.1":
        raise RuntimeError(f"{event} for {host!r}")


sys.addaudithook(_hear)
