# What is particular to the CPU backend.
