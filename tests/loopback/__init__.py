"""A stand-in for the public servers, on the loopback interface, and files in the layouts that they serve."""
