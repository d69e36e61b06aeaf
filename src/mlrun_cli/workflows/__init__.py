"""One plain function for each command. These are also the Python API."""
