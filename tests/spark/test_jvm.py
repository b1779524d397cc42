import os
import subprocess
import sys

# In a process of its own, since it could start no JVM afterwards.
STARTS_A_JVM_TOO_LATE = """
import threading
from verifier.spark.install import find_spark, java_for
from verifier.spark.jvm import Jvm, kill_every_jvm

java = java_for(find_spark(None))
kill_every_jvm()
late = threading.Thread(target=lambda: Jvm(java, [], patience=1), daemon=True)
late.start()
late.join(0.5)
"""


def test_no_jvm_starts_once_every_jvm_was_killed(tmp_path):
    """A JVM's first trace is its scratch folder."""
    subprocess.run([sys.executable, "-c", STARTS_A_JVM_TOO_LATE], env={**os.environ, "TMPDIR": tmp_path}, check=True)
    assert list(tmp_path.glob("catalyst-verifier-*")) == []
