"""The Python machines that the ports in ts-core must match. None of them imports crosshost."""
