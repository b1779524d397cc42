import subprocess
import sys

COLLECTS_WHILE_SOLVING = """
import gc, sys, threading, z3
from verifier.smt.encode.logic import any_of

done = threading.Event()

def collect():
    while not done.is_set():
        gc.collect(0)

gc.disable()
sys.setswitchinterval(1e-5)
collector = threading.Thread(target=collect, daemon=True)
collector.start()
x = z3.Int("x")
for i in range(300):
    cycle = [x * (100 * i + j) + j for j in range(50)]
    cycle.append(cycle)
    del cycle
    solver = z3.SimpleSolver()
    solver.add(any_of(*(x == i + j for j in range(20))), x < i)
    assert solver.check() == z3.unsat
done.set()
collector.join()
"""


def test_another_thread_may_collect_terms_while_z3_works():
    """In a process of its own, since what goes wrong is z3's heap."""
    assert subprocess.run([sys.executable, "-c", COLLECTS_WHILE_SOLVING], timeout=300).returncode == 0
