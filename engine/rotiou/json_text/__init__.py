"""Compiled passes over JSON text, where its libraries would need a Python object for each item."""
