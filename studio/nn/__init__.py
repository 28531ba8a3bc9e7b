"""What the systems share. Tensors are (batch, time, channels)."""
