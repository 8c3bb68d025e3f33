"""Working out a new suite's files, and its `names`, `keywords`, `types`, `rename`, `calls` and `errors`.

A config under which the most calls agree would turn the port's bugs into conventions. So names and the port's declared
types decide, and calls are tried only to choose among the options that those leave open.
"""
