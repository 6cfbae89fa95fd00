# The library as a guest in the host's process.
