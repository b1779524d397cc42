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

LEAVES_A_TERM_HALF_BUILT = """
import signal, sys, z3
from verifier.cli.interrupts import Interrupts

def interrupt_in_constructor(frame, event, argument):
    if event == "call" and frame.f_code is z3.AstRef.__init__.__code__:
        signal.raise_signal(signal.SIGINT)

try:
    with Interrupts():
        sys.setprofile(interrupt_in_constructor)
        z3.Int("a")
except KeyboardInterrupt:
    print("stopped")
"""

HAS_A_FAULTY_FINALIZER = """
from verifier.cli.interrupts import Interrupts

class Faulty:
    def __del__(self):
        raise LookupError("no such handle")

with Interrupts():
    Faulty()
"""


def output_of(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    return done.stdout, done.stderr


def test_an_interrupt_that_a_finalizer_swallows_comes_again():
    assert output_of(LOSES_AN_INTERRUPT) == ("stopped once\n", "")


def test_an_object_that_an_interrupt_left_half_built_goes_quietly():
    assert output_of(LEAVES_A_TERM_HALF_BUILT) == ("stopped\n", "")


def test_with_no_interrupt_an_error_in_a_finalizer_is_shown():
    assert "LookupError: no such handle" in output_of(HAS_A_FAULTY_FINALIZER)[1]
