"""An index function is called on stand-ins that record its formula, and the formula becomes LLVM code."""
