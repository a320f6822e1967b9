"""From what a caller gives to what kernels read: arrays, conventions, prepared shapes and the table."""
