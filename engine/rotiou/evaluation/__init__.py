"""Detectors against the truth: one matcher and one accumulator, set up by a row for each protocol."""
