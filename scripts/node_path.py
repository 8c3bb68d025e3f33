"""Print a PATH on which `node` is the one that crosshost uses, installing it if need be. For the Makefile."""

import sys

from crosshost.errors import UnavailableError
from crosshost.toolchain.node import find_node
from crosshost.toolchain.tool import path_preferring

if __name__ == "__main__":
    try:
        print(path_preferring(find_node()))
    except UnavailableError as error:
        sys.exit(str(error))
