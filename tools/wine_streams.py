"""Under Wine: runs a command with its output in a file that Windows has opened.

Of the streams that Wine takes over from Unix, Node cannot use a pipe, nor Python a file.
"""

import subprocess
import sys

with open(sys.argv[1], "ab") as output:
    status = subprocess.call(sys.argv[2:], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
# Unix keeps only the low byte, which a crash's code may lack.
sys.exit(min(status, 255))
