"""What every buffer can do: transfers, copies, fills and kept values."""
