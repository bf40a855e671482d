"""What a low-level script steers by: streams, events, traces, and other libraries' work."""
