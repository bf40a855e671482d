"""Turns an equation and its operands' layouts into steps."""
