"""Turns a rule's bytecode into LLVM code, in which each value keeps the type that it has in Python."""
