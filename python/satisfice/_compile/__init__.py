"""Turns a user's policy into machine code for the core. Nothing here is imported before one is played."""
