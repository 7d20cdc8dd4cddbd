import signal

import pytest

pytest.register_assert_rewrite("support")

# Started in the background, pytest would hand an ignored SIGINT down to every job.
signal.signal(signal.SIGINT, signal.default_int_handler)
