"""The program that the `python` host runs. Users' Python code runs here, never in the harness's own process."""
