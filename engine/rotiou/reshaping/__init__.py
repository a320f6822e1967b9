"""Shapes made from shapes: written in another form, fitted, fused and united."""
