"""`python -m stoker`, for an environment whose `bin` folder is not on the PATH."""

import os
import signal
import sys

from ._program import program_path

if __name__ == "__main__":
    # Python ignores these at start-up, and the job would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = program_path()
    os.execv(program, [str(program), *sys.argv[1:]])
