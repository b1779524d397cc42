package org.apache.spark.sql.catalyst.verifier

import java.nio.file.Files

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, LocalFileSystem, Path, RawLocalFileSystem}
import org.apache.hadoop.fs.permission.FsPermission

/**
 * Local files, with two changes. Hadoop would start `chmod` for each file and folder. And Spark deals files of one size
 * out to partitions in the order of their listing, which follows their random names, so a seed would not repeat.
 */
class ScratchFileSystem extends LocalFileSystem(new RawLocalFileSystem {
  override def setPermission(path: Path, permission: FsPermission): Unit = ()

  override def listStatus(folder: Path): Array[FileStatus] = super.listStatus(folder).sortBy { entry =>
    val written = if (entry.isDirectory) 0L else Files.getLastModifiedTime(pathToFile(entry.getPath).toPath).to(java.util.concurrent.TimeUnit.NANOSECONDS)
    (written, entry.getPath.getName)
  }
})

object ScratchFileSystem {
  /** Each scan and write serializes Hadoop's thousand defaults, compressing them one by one. These are for clusters. */
  def dropUnusedDefaults(conf: Configuration): Unit = {
    Class.forName("org.apache.hadoop.mapred.JobConf")  // Adds more defaults, which would bring all back.
    val unused = "(yarn|dfs|ipc|ha|net|nfs|ftp|tfile|seq|rpc|adl|map|mapreduce\\.(?!fileoutput|input|output)\\w+|" +
      "hadoop\\.(http|registry|security|zk|ssl|caller)|fs\\.(s3a|azure|adl|viewfs|AbstractFileSystem|ftp|gs))\\..*"
    conf.getValByRegex(unused).keySet.forEach { key =>
      if (key.matches(unused) && conf.getPropertySources(key).forall(_.endsWith("-default.xml"))) conf.unset(key)
    }
  }
}
