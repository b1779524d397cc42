"""`--cluster`: each shard is a task of an existing Spark cluster, and starts a local Spark of its own."""

from __future__ import annotations

import os
import re
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from verifier.campaign import shard_file, shards
from verifier.campaign.options import Options
from verifier.campaign.spark_pool import SparkPool
from verifier.campaign.subjects.startup import is_static
from verifier.campaign.subjects.user_code import files_in
from verifier.commands.check import Request, check, keep_cases_of, merge, with_kept_cases
from verifier.commands.results import Results, keeping, unwrapped
from verifier.errors import VerifierError
from verifier.ir.case import Settings
from verifier.ir.trees import deep_recursion
from verifier.progress import Activity, silent
from verifier.spark.cache_keys import content_digest
from verifier.spark.install import Installation, find_spark
from verifier.spark.session import Build, Spark

if TYPE_CHECKING:
    from pyspark import SparkContext

_WAIT_FOR_EXECUTORS = 300.0
_ON_THIS_MACHINE = re.compile(r"local|spark://(127\.[\d.]+|localhost):")


@dataclass(frozen=True)
class WantedSpark:
    """A Spark as a worker must have it. Two builds of one version differ in the jars that hold the optimizer."""

    installation: Installation
    digest: str

    @staticmethod
    def of(installation: Installation) -> WantedSpark:
        jars = [jar for jar in installation.classpath if jar.name.startswith(("spark-catalyst_", "spark-sql_"))]
        return WantedSpark(installation, content_digest(jars))

    def on_this_machine(self) -> Installation:
        """At the same path, or else as the installed PySpark."""
        wanted = self.installation
        found = wanted if wanted.jars.is_dir() else find_spark()
        if WantedSpark.of(found).digest != self.digest:
            raise VerifierError(
                f"A worker ({socket.gethostname()}) lacks the Spark {wanted.version} that was asked for. "
                f"It has another, Spark {found.version} in {found.jars}. "
                f"Put the same jars in {wanted.jars} on each worker."
            )
        return found


@dataclass(frozen=True)
class _Task:
    """It carries the user's files, since the workers need share no disk."""

    request: Request
    options: Options
    spark: WantedSpark
    other_spark: WantedSpark | None
    files: dict[Path, dict[Path, bytes]]
    """For each path that was given, its files by their place in a copy of it."""

    def __call__(self, index: int, count: int) -> str | VerifierError:
        """Bad input comes back as a value, since trying it again would not help."""
        with tempfile.TemporaryDirectory() as scratch, deep_recursion():
            try:
                request, options = self._unpacked(Path(scratch))
                request = replace(request, extent=replace(request.extent, shard=(index, count)))
                installation = self.spark.on_this_machine()
                options = replace(options, conf=_for_a_session(options.conf, installation))
                with SparkPool(installation) as pool, unwrapped():
                    return str(check(pool, request, options).shard)
            except VerifierError as error:
                return VerifierError(str(error))

    def _unpacked(self, scratch: Path) -> tuple[Request, Options]:
        copies = {path: scratch / str(i) / path.resolve().name for i, path in enumerate(self.files)}
        for path, files in self.files.items():
            for place, content in files.items():
                (copies[path] / place).parent.mkdir(parents=True, exist_ok=True)
                (copies[path] / place).write_bytes(content)

        def moved(paths: tuple[Path, ...]) -> tuple[Path, ...]:
            return tuple(copies[path] for path in paths)

        request, against = self.request, self.options.against
        code = replace(request.code, scala=moved(request.code.scala), jars=moved(request.code.jars), given=request.code)
        if against and against.code:
            against = replace(against, code=copies[against.code])
        if against and self.other_spark:
            against = replace(against, installation=self.other_spark.on_this_machine())
        return replace(request, code=code, corpus=moved(request.corpus)), replace(self.options, against=against)


def _for_a_session(conf: Settings, installation: Installation) -> Settings:
    """Without those, such as `spark.executor.memory`, that only the cluster can take."""
    with Spark(Build(installation)) as spark:
        return tuple(pair for pair in conf if _is_for_shards(pair[0]) or not is_static(spark, *pair))


def _is_for_shards(key: str) -> bool:
    return key.startswith("spark.sql.") or key == "spark.plugins"


def check_on_cluster(
    master: str, parts: int | None, installation: Installation, request: Request, options: Options
) -> Results:
    """Unless `parts` is given, there are as many shards as the cluster has cores."""
    request = with_kept_cases(request)
    files = {path: {f.relative_to(path): f.read_bytes() for f in files_in(path)} for path in request.paths(options)}
    other = options.against.installation if options.against else None
    sparks = WantedSpark.of(installation), WantedSpark.of(other) if other else None
    task, done = _Task(request, replace(options, progress=silent, jobs=1), *sparks, files), list[shards.Shard]()
    options.progress(Activity("waiting for the cluster"))
    nothing = Results(options.seed, options.strict, installation.version, not_reached=["every shard"])
    with keeping(lambda: merge(done) if done else nothing), _connected(master, options.conf) as context:
        count = parts or context.defaultParallelism
        for shard in _run(context, task, count):
            done.append(shard)
            options.progress(Activity("checking", len(done), count, "shards"))
    shards.check_whole(done)
    keep_cases_of(done, request.corpus_dir)
    return merge(done)


def _run(context: SparkContext, task: _Task, count: int) -> Iterator[shards.Shard]:
    """A job for each shard, so that those which are done outlive an interrupt."""
    from py4j.protocol import Py4JError

    def shard(index: int) -> str | VerifierError:
        return context.parallelize([index], 1).map(lambda i: task(i, count)).collect()[0]

    pool = ThreadPoolExecutor(count)
    try:
        for future in as_completed([pool.submit(shard, index) for index in range(1, count + 1)]):
            if isinstance(result := future.result(), VerifierError):
                raise result
            yield shard_file.parse(result, "A task's result")
    except Py4JError as error:
        raise VerifierError(
            f"A shard failed on the cluster, whose workers need Java and this catalyst-verifier in "
            f"{context.pythonExec} (set PYSPARK_PYTHON for another Python). {_gist(error)}"
        ) from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _gist(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines() if re.search(r"\w(Error|Exception): ", line)]
    return (lines[-1] if lines else str(error))[:600]


@contextmanager
def _connected(master: str, chosen: Settings) -> Iterator[SparkContext]:
    import pyspark
    from pyspark.find_spark_home import _find_spark_home

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_HOME", _find_spark_home())
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    # A worker that served a shard has grown, and z3's state would outlive the shard.
    settings["spark.python.worker.reuse"] = "false"
    if _ON_THIS_MACHINE.match(master):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings["spark.driver.host"] = "127.0.0.1"
    settings |= {key: value for key, value in chosen if not _is_for_shards(key)}
    conf = pyspark.SparkConf().setMaster(master).setAppName("catalyst-verifier").setAll(list(settings.items()))
    ours = signal.getsignal(signal.SIGINT)
    try:
        context = pyspark.SparkContext(conf=conf)
    except Exception as error:
        raise VerifierError(f"Cannot connect to the cluster {master}. {_gist(error)}") from error
    try:
        signal.signal(signal.SIGINT, ours)
        _await_executors(context, master)
        yield context
    finally:
        context.stop()


def _await_executors(context: SparkContext, master: str) -> None:
    """Until their number has held for a while. One that grows its pool on demand starts none before a job."""
    if re.fullmatch(r"local(\[.*\])?", master) or context.getConf().get("spark.dynamicAllocation.enabled") == "true":
        return
    deadline, counts = time.monotonic() + _WAIT_FOR_EXECUTORS, [0]
    while counts[-1] < 1 or len({*counts[-6:]}) > 1:
        if context._jsc.sc().isStopped() or time.monotonic() > deadline:
            raise VerifierError(f"The cluster {master} gave no executor. Is its master up, with a free worker?")
        time.sleep(0.5)
        counts.append(len(context._jsc.sc().statusTracker().getExecutorInfos()) - 1)
