import subprocess
import sys

# In a process of its own, since it sets signal handlers.
LOSES_AN_INTERRUPT = """
import signal, time
from verifier.cli.interrupts import Interrupts

class Term:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

try:
    with Interrupts():
        Term()
        time.sleep(10)
    print("ran on")
except KeyboardInterrupt:
    signal.raise_signal(signal.SIGINT)
    print("stopped once")
"""


def test_an_interrupt_that_a_finalizer_swallows_comes_again():
    done = subprocess.run([sys.executable, "-c", LOSES_AN_INTERRUPT], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("stopped once\n", "")
