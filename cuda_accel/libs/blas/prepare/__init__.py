"""Checks arguments, and turns layouts into the plain data that the actor takes."""
