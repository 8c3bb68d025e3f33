import sys

from crosshost.worker.service import serve

serve(int(sys.argv[1]), int(sys.argv[2]))
