"""Writes LLVM's IR for a function whose types are known."""
