"""Compiled passes over JSON, for what its libraries would need a Python object a piece to do."""
