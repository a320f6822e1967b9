"""A running Label Studio server: reads its projects, and writes agreement and consensus back."""
