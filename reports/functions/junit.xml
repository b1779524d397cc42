<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="verifier audit" time="109.9" tests="500" failures="0" errors="0" skipped="37">
    <testcase classname="findings" name="1995c3 aes_encrypt: says that it is deterministic, yet gives another result for the same row">
      <skipped message="known wrong-declaration">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('a', '0000111122223333');
SELECT aes_encrypt(c0, c1) FROM t;
expected: X'be69a6f228da19a384b13e5856a6f8cbf6906c6b07a492957891c5bf8b'
actual: X'b07a37c1a5617ff17b5b562110046e56438a304e9914ab961b8684095e'
</skipped>
    </testcase>
    <testcase classname="findings" name="71b6bc approx_top_k_estimate: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRUCT&lt;`sketch`: BINARY, `maxItemsTracked`: INT, `itemDataType`: INT, `itemDataTypeDDL`: STRING&gt;) USING parquet;
INSERT INTO t VALUES (CAST(NULL AS STRUCT&lt;`sketch`: BINARY, `maxItemsTracked`: INT, `itemDataType`: INT, `itemDataTypeDDL`: STRING&gt;));
SELECT approx_top_k_estimate(c0) FROM t;
expected: raises an error with a class
actual: raises java.lang.NullPointerException
</skipped>
    </testcase>
    <testcase classname="findings" name="7693cc java_method: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c2 STRING) USING parquet;
INSERT INTO t VALUES (NULL);
SELECT java_method('java.util.UUID', 'fromString', c2) FROM t;
expected: raises an error with a class
actual: raises java.lang.NullPointerException
</skipped>
    </testcase>
    <testcase classname="findings" name="44dbbf decode: evaluates an argument more than once">
      <skipped message="known extra-evaluation">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.subexpressionElimination.enabled=false;
CREATE TABLE t (c0 INT, c1 INT, c2 STRING, c3 INT, c4 STRING, c5 INT, c6 STRING, c7 INT, c8 STRING) USING parquet;
INSERT INTO t VALUES (6, 1, 'Southlake', 3, '1', -129, 'New Jersey', 4, 'A');
SELECT decode(IF(rand(0) &lt; 0.5, c0, c0), IF(rand(1) &lt; 0.5, c1, c1), IF(rand(2) &lt; 0.5, c2, c2), IF(rand(3) &lt; 0.5, c3, c3), IF(rand(4) &lt; 0.5, c4, c4), IF(rand(5) &lt; 0.5, c5, c5), IF(rand(6) &lt; 0.5, c6, c6), IF(rand(7) &lt; 0.5, c7, c7), IF(rand(8) &lt; 0.5, c8, c8)) FROM t;
expected: NULL (draws: 5)
actual: NULL (draws: 8)
</skipped>
    </testcase>
    <testcase classname="findings" name="35f61e levenshtein: declares null-intolerance, yet gives a value for a NULL argument">
      <skipped message="known wrong-declaration">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING, c1 STRING, c2 INT) USING parquet;
INSERT INTO t VALUES ('kitten', '1', NULL);
SELECT levenshtein(c0, c1, c2) FROM t;
expected: NULL
actual: -1
</skipped>
    </testcase>
    <testcase classname="findings" name="580791 make_timestamp_ntz: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 INT) USING parquet;
INSERT INTO t VALUES (-2168083, 6, 6, 23, 59, 60);
SELECT make_timestamp_ntz(c0, c1, c2, c3, c4, c5) FROM t;
expected: raises an error with a class
actual: raises java.lang.ArithmeticException
</skipped>
    </testcase>
    <testcase classname="findings" name="ae0295 nullifzero: evaluates an argument more than once">
      <skipped message="known extra-evaluation">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.subexpressionElimination.enabled=false;
CREATE TABLE t (c0 INT) USING parquet;
INSERT INTO t VALUES (-1);
SELECT nullifzero(IF(rand(0) &lt; 0.5, c0, c0)) FROM t;
expected: -1 (draws: 1)
actual: -1 (draws: 2)
</skipped>
    </testcase>
    <testcase classname="findings" name="96c84d regexp: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('1', '%SystemDrive%\\Users.*');
SELECT regexp(c0, c1) FROM t;
expected: raises an error with a class
actual: raises java.util.regex.PatternSyntaxException
</skipped>
    </testcase>
    <testcase classname="findings" name="ee77a7 right: evaluates an argument more than once">
      <skipped message="known extra-evaluation">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
SET spark.sql.leafNodeDefaultParallelism=1;
SET spark.sql.subexpressionElimination.enabled=false;
CREATE TABLE t (c0 STRING, c1 INT) USING parquet;
INSERT INTO t VALUES ('', 3);
SELECT right(IF(rand(0) &lt; 0.5, c0, c0), IF(rand(1) &lt; 0.5, c1, c1)) FROM t;
expected: '' (draws: 2)
actual: '' (draws: 4)
</skipped>
    </testcase>
    <testcase classname="findings" name="d4d7c7 str_to_map: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING, c1 STRING, c2 STRING) USING parquet;
INSERT INTO t VALUES ('%', 'a', '{"a":1}');
SELECT str_to_map(c0, c1, c2) FROM t;
expected: raises an error with a class
actual: raises java.util.regex.PatternSyntaxException
</skipped>
    </testcase>
    <testcase classname="findings" name="aee071 to_csv: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 STRUCT&lt;`time`: TIMESTAMP&gt;) USING parquet;
INSERT INTO t VALUES (named_struct('time', CAST(NULL AS TIMESTAMP)));
SELECT to_csv(c0, map('timestampFormat', 'dd/MM/yyyy')) FROM t;
expected: raises an error with a class
actual: raises java.lang.NullPointerException
</skipped>
    </testcase>
    <testcase classname="findings" name="6f907b unbase64: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES (' a%_');
SELECT unbase64(c0) FROM t;
expected: raises an error with a class
actual: raises java.lang.IllegalArgumentException
</skipped>
    </testcase>
    <testcase classname="findings" name="77f2f1 xpath_boolean: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('b');
SELECT xpath_boolean(c0,'a/b') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="9e5b23 xpath_double: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('A');
SELECT xpath_double(c0, 'sum(a/b)') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="9c724c xpath_float: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('1');
SELECT xpath_float(c0, 'sum(a/b)') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="94fcbe xpath_int: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('a');
SELECT xpath_int(c0, 'sum(a/b)') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="14216e xpath: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('A');
SELECT xpath(c0,'a/b/text()') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="5bfc1f xpath_long: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('a');
SELECT xpath_long(c0, 'sum(a/b)') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="8efda7 xpath_short: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('1');
SELECT xpath_short(c0, 'sum(a/b)') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="196519 xpath_string: raises an error that has no class">
      <skipped message="known new-error">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=false;
SET spark.sql.codegen.factoryMode=NO_CODEGEN;
CREATE TABLE t (c0 STRING) USING parquet;
INSERT INTO t VALUES ('1');
SELECT xpath_string(c0,'a/c') FROM t;
expected: raises an error with a class
actual: raises org.xml.sax.SAXParseException
</skipped>
    </testcase>
    <testcase classname="findings" name="01449f make_timestamp_ltz: generated code and the interpreter disagree">
      <skipped message="known backend-mismatch">SET spark.sql.ansi.enabled=false;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(5,3), c6 STRING) USING parquet;
INSERT INTO t VALUES (3, 12, 28, 6, 30, 45.887, 'A');
SELECT make_timestamp_ltz(c0, c1, c2, c3, c4, c5, c6) FROM t;
interpreter: raises INVALID_TIMEZONE
generated code: NULL
</skipped>
    </testcase>
    <testcase classname="findings" name="0a84d8 levenshtein: generated code and the interpreter disagree">
      <skipped message="known backend-mismatch">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 STRING, c1 STRING, c2 INT) USING parquet;
INSERT INTO t VALUES ('kitten', '1', NULL);
SELECT levenshtein(c0, c1, c2) FROM t;
interpreter: -1
generated code: NULL
</skipped>
    </testcase>
    <testcase classname="findings" name="4627c1 trunc: generated code and the interpreter disagree">
      <skipped message="known backend-mismatch">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES (' ', '1');
SELECT trunc(c0, c1) FROM t;
interpreter: NULL
generated code: raises CAST_INVALID_INPUT
</skipped>
    </testcase>
    <testcase classname="findings" name="69db92 try_make_timestamp: generated code and the interpreter disagree">
      <skipped message="known backend-mismatch">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(5,3), c6 STRING) USING parquet;
INSERT INTO t VALUES (5, 6, 127, 6, 15, 45.887, '1');
SELECT try_make_timestamp(c0, c1, c2, c3, c4, c5, c6) FROM t;
interpreter: raises INVALID_TIMEZONE
generated code: NULL
</skipped>
    </testcase>
    <testcase classname="findings" name="741770 to_csv: generated code and the interpreter disagree">
      <skipped message="known backend-mismatch">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 STRUCT&lt;`time`: TIMESTAMP&gt;) USING parquet;
INSERT INTO t VALUES (named_struct('time', CAST(NULL AS TIMESTAMP)));
SELECT to_csv(c0, map('timestampFormat', 'dd/MM/yyyy')) FROM t;
interpreter: NULL
generated code: raises java.lang.NullPointerException
</skipped>
    </testcase>
    <testcase classname="findings" name="86f8ab date_trunc: generated code and the interpreter disagree">
      <skipped message="known backend-mismatch">SET spark.sql.ansi.enabled=true;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 STRING, c1 STRING) USING parquet;
INSERT INTO t VALUES ('', 'b');
SELECT date_trunc(c0, c1) FROM t;
interpreter: NULL
generated code: raises CAST_INVALID_INPUT
</skipped>
    </testcase>
    <testcase classname="findings" name="b73150 make_timestamp: generated code and the interpreter disagree">
      <skipped message="known backend-mismatch">SET spark.sql.ansi.enabled=false;
SET spark.sql.timeType.enabled=true;
SET spark.sql.codegen.wholeStage=true;
SET spark.sql.codegen.factoryMode=FALLBACK;
CREATE TABLE t (c0 INT, c1 INT, c2 INT, c3 INT, c4 INT, c5 DECIMAL(5,3), c6 STRING) USING parquet;
INSERT INTO t VALUES (-7, 12, 3, 6, 2, 1.000, 'a_b');
SELECT make_timestamp(c0, c1, c2, c3, c4, c5, c6) FROM t;
interpreter: raises INVALID_TIMEZONE
generated code: NULL
</skipped>
    </testcase>
    <testcase classname="functions" name="!" />
    <testcase classname="functions" name="%" />
    <testcase classname="functions" name="&amp;" />
    <testcase classname="functions" name="*" />
    <testcase classname="functions" name="+" />
    <testcase classname="functions" name="-" />
    <testcase classname="functions" name="/" />
    <testcase classname="functions" name="&lt;" />
    <testcase classname="functions" name="&lt;&lt;" />
    <testcase classname="functions" name="&lt;=" />
    <testcase classname="functions" name="&lt;=&gt;" />
    <testcase classname="functions" name="=" />
    <testcase classname="functions" name="==" />
    <testcase classname="functions" name="&gt;" />
    <testcase classname="functions" name="&gt;=" />
    <testcase classname="functions" name="&gt;&gt;" />
    <testcase classname="functions" name="&gt;&gt;&gt;" />
    <testcase classname="functions" name="^" />
    <testcase classname="functions" name="abs" />
    <testcase classname="functions" name="acos" />
    <testcase classname="functions" name="acosh" />
    <testcase classname="functions" name="add_months" />
    <testcase classname="functions" name="aes_decrypt" />
    <testcase classname="functions" name="aes_encrypt" />
    <testcase classname="functions" name="aggregate" />
    <testcase classname="functions" name="and" />
    <testcase classname="functions" name="approx_top_k_estimate" />
    <testcase classname="functions" name="array" />
    <testcase classname="functions" name="array_append" />
    <testcase classname="functions" name="array_compact" />
    <testcase classname="functions" name="array_contains" />
    <testcase classname="functions" name="array_distinct" />
    <testcase classname="functions" name="array_except" />
    <testcase classname="functions" name="array_insert" />
    <testcase classname="functions" name="array_intersect" />
    <testcase classname="functions" name="array_join" />
    <testcase classname="functions" name="array_max" />
    <testcase classname="functions" name="array_min" />
    <testcase classname="functions" name="array_position" />
    <testcase classname="functions" name="array_prepend" />
    <testcase classname="functions" name="array_remove" />
    <testcase classname="functions" name="array_repeat" />
    <testcase classname="functions" name="array_size" />
    <testcase classname="functions" name="array_sort" />
    <testcase classname="functions" name="array_union" />
    <testcase classname="functions" name="arrays_overlap" />
    <testcase classname="functions" name="arrays_zip" />
    <testcase classname="functions" name="ascii" />
    <testcase classname="functions" name="asin" />
    <testcase classname="functions" name="asinh" />
    <testcase classname="functions" name="assert_true" />
    <testcase classname="functions" name="atan" />
    <testcase classname="functions" name="atan2" />
    <testcase classname="functions" name="atanh" />
    <testcase classname="functions" name="base64" />
    <testcase classname="functions" name="between" />
    <testcase classname="functions" name="bigint" />
    <testcase classname="functions" name="bin" />
    <testcase classname="functions" name="binary" />
    <testcase classname="functions" name="bit_count" />
    <testcase classname="functions" name="bit_get" />
    <testcase classname="functions" name="bit_length" />
    <testcase classname="functions" name="bitmap_bit_position" />
    <testcase classname="functions" name="bitmap_bucket_number" />
    <testcase classname="functions" name="bitmap_count" />
    <testcase classname="functions" name="boolean" />
    <testcase classname="functions" name="bround" />
    <testcase classname="functions" name="btrim" />
    <testcase classname="functions" name="cardinality" />
    <testcase classname="functions" name="cast" />
    <testcase classname="functions" name="cbrt" />
    <testcase classname="functions" name="ceil" />
    <testcase classname="functions" name="ceiling" />
    <testcase classname="functions" name="char" />
    <testcase classname="functions" name="char_length" />
    <testcase classname="functions" name="character_length" />
    <testcase classname="functions" name="chr" />
    <testcase classname="functions" name="coalesce" />
    <testcase classname="functions" name="collate" />
    <testcase classname="functions" name="collation" />
    <testcase classname="functions" name="concat" />
    <testcase classname="functions" name="concat_ws" />
    <testcase classname="functions" name="contains" />
    <testcase classname="functions" name="conv" />
    <testcase classname="functions" name="convert_timezone" />
    <testcase classname="functions" name="cos" />
    <testcase classname="functions" name="cosh" />
    <testcase classname="functions" name="cot" />
    <testcase classname="functions" name="crc32" />
    <testcase classname="functions" name="csc" />
    <testcase classname="functions" name="curdate" />
    <testcase classname="functions" name="current_catalog" />
    <testcase classname="functions" name="current_database" />
    <testcase classname="functions" name="current_date" />
    <testcase classname="functions" name="current_path" />
    <testcase classname="functions" name="current_schema" />
    <testcase classname="functions" name="current_time" />
    <testcase classname="functions" name="current_timestamp" />
    <testcase classname="functions" name="current_timezone" />
    <testcase classname="functions" name="current_user" />
    <testcase classname="functions" name="date" />
    <testcase classname="functions" name="date_add" />
    <testcase classname="functions" name="date_diff" />
    <testcase classname="functions" name="date_format" />
    <testcase classname="functions" name="date_from_unix_date" />
    <testcase classname="functions" name="date_part" />
    <testcase classname="functions" name="date_sub" />
    <testcase classname="functions" name="date_trunc" />
    <testcase classname="functions" name="dateadd" />
    <testcase classname="functions" name="datediff" />
    <testcase classname="functions" name="datepart" />
    <testcase classname="functions" name="day" />
    <testcase classname="functions" name="dayname" />
    <testcase classname="functions" name="dayofmonth" />
    <testcase classname="functions" name="dayofweek" />
    <testcase classname="functions" name="dayofyear" />
    <testcase classname="functions" name="decimal" />
    <testcase classname="functions" name="decode" />
    <testcase classname="functions" name="degrees" />
    <testcase classname="functions" name="div" />
    <testcase classname="functions" name="double" />
    <testcase classname="functions" name="e" />
    <testcase classname="functions" name="element_at" />
    <testcase classname="functions" name="elt" />
    <testcase classname="functions" name="encode" />
    <testcase classname="functions" name="endswith" />
    <testcase classname="functions" name="equal_null" />
    <testcase classname="functions" name="exists" />
    <testcase classname="functions" name="exp" />
    <testcase classname="functions" name="expm1" />
    <testcase classname="functions" name="extract" />
    <testcase classname="functions" name="factorial" />
    <testcase classname="functions" name="filter" />
    <testcase classname="functions" name="find_in_set" />
    <testcase classname="functions" name="flatten" />
    <testcase classname="functions" name="float" />
    <testcase classname="functions" name="floor" />
    <testcase classname="functions" name="forall" />
    <testcase classname="functions" name="format_number" />
    <testcase classname="functions" name="format_string" />
    <testcase classname="functions" name="from_avro">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="from_base32" />
    <testcase classname="functions" name="from_csv" />
    <testcase classname="functions" name="from_json" />
    <testcase classname="functions" name="from_protobuf">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="from_unixtime" />
    <testcase classname="functions" name="from_utc_timestamp" />
    <testcase classname="functions" name="from_xml" />
    <testcase classname="functions" name="get" />
    <testcase classname="functions" name="get_json_object" />
    <testcase classname="functions" name="getbit" />
    <testcase classname="functions" name="greatest" />
    <testcase classname="functions" name="hash" />
    <testcase classname="functions" name="hex" />
    <testcase classname="functions" name="hll_sketch_estimate" />
    <testcase classname="functions" name="hll_union" />
    <testcase classname="functions" name="hmac" />
    <testcase classname="functions" name="hour" />
    <testcase classname="functions" name="hypot" />
    <testcase classname="functions" name="if" />
    <testcase classname="functions" name="ifnull" />
    <testcase classname="functions" name="ilike" />
    <testcase classname="functions" name="in" />
    <testcase classname="functions" name="initcap" />
    <testcase classname="functions" name="input_file_block_length" />
    <testcase classname="functions" name="input_file_block_start" />
    <testcase classname="functions" name="input_file_name" />
    <testcase classname="functions" name="instr" />
    <testcase classname="functions" name="int" />
    <testcase classname="functions" name="is_valid_utf8" />
    <testcase classname="functions" name="is_valid_variant" />
    <testcase classname="functions" name="is_variant_null" />
    <testcase classname="functions" name="isnan" />
    <testcase classname="functions" name="isnotnull" />
    <testcase classname="functions" name="isnull" />
    <testcase classname="functions" name="jaro_winkler_similarity" />
    <testcase classname="functions" name="java_method" />
    <testcase classname="functions" name="json_array_length" />
    <testcase classname="functions" name="json_object_keys" />
    <testcase classname="functions" name="kll_sketch_get_n_bigint" />
    <testcase classname="functions" name="kll_sketch_get_n_double" />
    <testcase classname="functions" name="kll_sketch_get_n_float" />
    <testcase classname="functions" name="kll_sketch_get_quantile_bigint" />
    <testcase classname="functions" name="kll_sketch_get_quantile_double" />
    <testcase classname="functions" name="kll_sketch_get_quantile_float" />
    <testcase classname="functions" name="kll_sketch_get_rank_bigint" />
    <testcase classname="functions" name="kll_sketch_get_rank_double" />
    <testcase classname="functions" name="kll_sketch_get_rank_float" />
    <testcase classname="functions" name="kll_sketch_merge_bigint" />
    <testcase classname="functions" name="kll_sketch_merge_double" />
    <testcase classname="functions" name="kll_sketch_merge_float" />
    <testcase classname="functions" name="kll_sketch_to_string_bigint" />
    <testcase classname="functions" name="kll_sketch_to_string_double" />
    <testcase classname="functions" name="kll_sketch_to_string_float" />
    <testcase classname="functions" name="last_day" />
    <testcase classname="functions" name="lcase" />
    <testcase classname="functions" name="least" />
    <testcase classname="functions" name="left" />
    <testcase classname="functions" name="len" />
    <testcase classname="functions" name="length" />
    <testcase classname="functions" name="levenshtein" />
    <testcase classname="functions" name="like" />
    <testcase classname="functions" name="ln" />
    <testcase classname="functions" name="localtime" />
    <testcase classname="functions" name="localtimestamp" />
    <testcase classname="functions" name="locate" />
    <testcase classname="functions" name="log" />
    <testcase classname="functions" name="log10" />
    <testcase classname="functions" name="log1p" />
    <testcase classname="functions" name="log2" />
    <testcase classname="functions" name="lower" />
    <testcase classname="functions" name="lpad" />
    <testcase classname="functions" name="ltrim" />
    <testcase classname="functions" name="luhn_check" />
    <testcase classname="functions" name="make_date" />
    <testcase classname="functions" name="make_dt_interval" />
    <testcase classname="functions" name="make_interval" />
    <testcase classname="functions" name="make_time" />
    <testcase classname="functions" name="make_timestamp" />
    <testcase classname="functions" name="make_timestamp_ltz" />
    <testcase classname="functions" name="make_timestamp_ntz" />
    <testcase classname="functions" name="make_valid_utf8" />
    <testcase classname="functions" name="make_ym_interval" />
    <testcase classname="functions" name="map" />
    <testcase classname="functions" name="map_concat" />
    <testcase classname="functions" name="map_contains_key" />
    <testcase classname="functions" name="map_entries" />
    <testcase classname="functions" name="map_filter" />
    <testcase classname="functions" name="map_from_arrays" />
    <testcase classname="functions" name="map_from_entries" />
    <testcase classname="functions" name="map_keys" />
    <testcase classname="functions" name="map_values" />
    <testcase classname="functions" name="map_zip_with" />
    <testcase classname="functions" name="mask" />
    <testcase classname="functions" name="md5" />
    <testcase classname="functions" name="minute" />
    <testcase classname="functions" name="mod" />
    <testcase classname="functions" name="monotonically_increasing_id" />
    <testcase classname="functions" name="month" />
    <testcase classname="functions" name="monthname" />
    <testcase classname="functions" name="months_between" />
    <testcase classname="functions" name="named_struct" />
    <testcase classname="functions" name="nanvl" />
    <testcase classname="functions" name="negative" />
    <testcase classname="functions" name="next_day" />
    <testcase classname="functions" name="not" />
    <testcase classname="functions" name="now" />
    <testcase classname="functions" name="nullif" />
    <testcase classname="functions" name="nullifzero" />
    <testcase classname="functions" name="nvl" />
    <testcase classname="functions" name="nvl2" />
    <testcase classname="functions" name="octet_length" />
    <testcase classname="functions" name="or" />
    <testcase classname="functions" name="overlay" />
    <testcase classname="functions" name="parse_json" />
    <testcase classname="functions" name="parse_url" />
    <testcase classname="functions" name="pi" />
    <testcase classname="functions" name="pmod" />
    <testcase classname="functions" name="position" />
    <testcase classname="functions" name="positive" />
    <testcase classname="functions" name="pow" />
    <testcase classname="functions" name="power" />
    <testcase classname="functions" name="printf" />
    <testcase classname="functions" name="quarter" />
    <testcase classname="functions" name="quote" />
    <testcase classname="functions" name="radians" />
    <testcase classname="functions" name="raise_error">
      <skipped message="every call raised" />
    </testcase>
    <testcase classname="functions" name="rand" />
    <testcase classname="functions" name="randn" />
    <testcase classname="functions" name="random" />
    <testcase classname="functions" name="randstr" />
    <testcase classname="functions" name="reduce" />
    <testcase classname="functions" name="reflect" />
    <testcase classname="functions" name="regexp" />
    <testcase classname="functions" name="regexp_count" />
    <testcase classname="functions" name="regexp_extract" />
    <testcase classname="functions" name="regexp_extract_all" />
    <testcase classname="functions" name="regexp_instr" />
    <testcase classname="functions" name="regexp_like" />
    <testcase classname="functions" name="regexp_replace" />
    <testcase classname="functions" name="regexp_substr" />
    <testcase classname="functions" name="repeat" />
    <testcase classname="functions" name="replace" />
    <testcase classname="functions" name="reverse" />
    <testcase classname="functions" name="right" />
    <testcase classname="functions" name="rint" />
    <testcase classname="functions" name="rlike" />
    <testcase classname="functions" name="round" />
    <testcase classname="functions" name="rpad" />
    <testcase classname="functions" name="rtrim" />
    <testcase classname="functions" name="schema_of_avro">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="schema_of_csv" />
    <testcase classname="functions" name="schema_of_json" />
    <testcase classname="functions" name="schema_of_variant" />
    <testcase classname="functions" name="schema_of_xml" />
    <testcase classname="functions" name="sec" />
    <testcase classname="functions" name="second" />
    <testcase classname="functions" name="sentences" />
    <testcase classname="functions" name="sequence" />
    <testcase classname="functions" name="session_user" />
    <testcase classname="functions" name="session_window">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="sha" />
    <testcase classname="functions" name="sha1" />
    <testcase classname="functions" name="sha2" />
    <testcase classname="functions" name="shiftleft" />
    <testcase classname="functions" name="shiftright" />
    <testcase classname="functions" name="shiftrightunsigned" />
    <testcase classname="functions" name="shuffle" />
    <testcase classname="functions" name="sign" />
    <testcase classname="functions" name="signum" />
    <testcase classname="functions" name="sin" />
    <testcase classname="functions" name="sinh" />
    <testcase classname="functions" name="size" />
    <testcase classname="functions" name="slice" />
    <testcase classname="functions" name="smallint" />
    <testcase classname="functions" name="sort_array" />
    <testcase classname="functions" name="soundex" />
    <testcase classname="functions" name="space" />
    <testcase classname="functions" name="spark_partition_id" />
    <testcase classname="functions" name="split" />
    <testcase classname="functions" name="split_part" />
    <testcase classname="functions" name="sqrt" />
    <testcase classname="functions" name="st_asbinary" />
    <testcase classname="functions" name="st_geogfromwkb" />
    <testcase classname="functions" name="st_geomfromwkb" />
    <testcase classname="functions" name="st_setsrid" />
    <testcase classname="functions" name="st_srid" />
    <testcase classname="functions" name="startswith" />
    <testcase classname="functions" name="str_to_map" />
    <testcase classname="functions" name="string" />
    <testcase classname="functions" name="struct" />
    <testcase classname="functions" name="substr" />
    <testcase classname="functions" name="substring" />
    <testcase classname="functions" name="substring_index" />
    <testcase classname="functions" name="tan" />
    <testcase classname="functions" name="tanh" />
    <testcase classname="functions" name="theta_difference" />
    <testcase classname="functions" name="theta_intersection" />
    <testcase classname="functions" name="theta_sketch_estimate" />
    <testcase classname="functions" name="theta_union" />
    <testcase classname="functions" name="time" />
    <testcase classname="functions" name="time_bucket" />
    <testcase classname="functions" name="time_diff" />
    <testcase classname="functions" name="time_from_micros" />
    <testcase classname="functions" name="time_from_millis" />
    <testcase classname="functions" name="time_from_seconds" />
    <testcase classname="functions" name="time_to_micros" />
    <testcase classname="functions" name="time_to_millis" />
    <testcase classname="functions" name="time_to_seconds" />
    <testcase classname="functions" name="time_trunc" />
    <testcase classname="functions" name="timestamp" />
    <testcase classname="functions" name="timestamp_micros" />
    <testcase classname="functions" name="timestamp_millis" />
    <testcase classname="functions" name="timestamp_nanos" />
    <testcase classname="functions" name="timestamp_seconds" />
    <testcase classname="functions" name="tinyint" />
    <testcase classname="functions" name="to_avro">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="to_base32" />
    <testcase classname="functions" name="to_binary" />
    <testcase classname="functions" name="to_char" />
    <testcase classname="functions" name="to_csv" />
    <testcase classname="functions" name="to_date" />
    <testcase classname="functions" name="to_json" />
    <testcase classname="functions" name="to_number" />
    <testcase classname="functions" name="to_protobuf">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="to_time" />
    <testcase classname="functions" name="to_timestamp" />
    <testcase classname="functions" name="to_timestamp_ltz" />
    <testcase classname="functions" name="to_timestamp_ntz" />
    <testcase classname="functions" name="to_unix_timestamp" />
    <testcase classname="functions" name="to_utc_timestamp" />
    <testcase classname="functions" name="to_varchar" />
    <testcase classname="functions" name="to_variant_object" />
    <testcase classname="functions" name="to_xml" />
    <testcase classname="functions" name="transform" />
    <testcase classname="functions" name="transform_keys" />
    <testcase classname="functions" name="transform_values" />
    <testcase classname="functions" name="translate" />
    <testcase classname="functions" name="trim" />
    <testcase classname="functions" name="trunc" />
    <testcase classname="functions" name="try_add" />
    <testcase classname="functions" name="try_aes_decrypt" />
    <testcase classname="functions" name="try_divide" />
    <testcase classname="functions" name="try_element_at" />
    <testcase classname="functions" name="try_make_interval" />
    <testcase classname="functions" name="try_make_timestamp" />
    <testcase classname="functions" name="try_make_timestamp_ltz" />
    <testcase classname="functions" name="try_make_timestamp_ntz" />
    <testcase classname="functions" name="try_mod" />
    <testcase classname="functions" name="try_multiply" />
    <testcase classname="functions" name="try_parse_json" />
    <testcase classname="functions" name="try_parse_url" />
    <testcase classname="functions" name="try_reflect" />
    <testcase classname="functions" name="try_subtract" />
    <testcase classname="functions" name="try_to_binary" />
    <testcase classname="functions" name="try_to_date" />
    <testcase classname="functions" name="try_to_number" />
    <testcase classname="functions" name="try_to_time" />
    <testcase classname="functions" name="try_to_timestamp" />
    <testcase classname="functions" name="try_url_decode" />
    <testcase classname="functions" name="try_validate_utf8" />
    <testcase classname="functions" name="try_variant_array_append" />
    <testcase classname="functions" name="try_variant_get" />
    <testcase classname="functions" name="try_variant_insert" />
    <testcase classname="functions" name="try_variant_set" />
    <testcase classname="functions" name="tuple_difference_double" />
    <testcase classname="functions" name="tuple_difference_integer" />
    <testcase classname="functions" name="tuple_difference_theta_double" />
    <testcase classname="functions" name="tuple_difference_theta_integer" />
    <testcase classname="functions" name="tuple_intersection_double" />
    <testcase classname="functions" name="tuple_intersection_integer" />
    <testcase classname="functions" name="tuple_intersection_theta_double" />
    <testcase classname="functions" name="tuple_intersection_theta_integer" />
    <testcase classname="functions" name="tuple_sketch_estimate_double" />
    <testcase classname="functions" name="tuple_sketch_estimate_integer" />
    <testcase classname="functions" name="tuple_sketch_summary_double" />
    <testcase classname="functions" name="tuple_sketch_summary_integer" />
    <testcase classname="functions" name="tuple_sketch_theta_double" />
    <testcase classname="functions" name="tuple_sketch_theta_integer" />
    <testcase classname="functions" name="tuple_union_double" />
    <testcase classname="functions" name="tuple_union_integer" />
    <testcase classname="functions" name="tuple_union_theta_double" />
    <testcase classname="functions" name="tuple_union_theta_integer" />
    <testcase classname="functions" name="typeof" />
    <testcase classname="functions" name="ucase" />
    <testcase classname="functions" name="unbase64" />
    <testcase classname="functions" name="unhex" />
    <testcase classname="functions" name="uniform" />
    <testcase classname="functions" name="unix_date" />
    <testcase classname="functions" name="unix_micros" />
    <testcase classname="functions" name="unix_millis" />
    <testcase classname="functions" name="unix_nanos">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="unix_seconds" />
    <testcase classname="functions" name="unix_timestamp" />
    <testcase classname="functions" name="upper" />
    <testcase classname="functions" name="url_decode" />
    <testcase classname="functions" name="url_encode" />
    <testcase classname="functions" name="user" />
    <testcase classname="functions" name="uuid" />
    <testcase classname="functions" name="validate_utf8" />
    <testcase classname="functions" name="variant_array_append" />
    <testcase classname="functions" name="variant_delete" />
    <testcase classname="functions" name="variant_get" />
    <testcase classname="functions" name="variant_insert" />
    <testcase classname="functions" name="variant_set" />
    <testcase classname="functions" name="variant_strip_nulls" />
    <testcase classname="functions" name="vector_cosine_similarity" />
    <testcase classname="functions" name="vector_inner_product" />
    <testcase classname="functions" name="vector_l2_distance" />
    <testcase classname="functions" name="vector_norm" />
    <testcase classname="functions" name="vector_normalize" />
    <testcase classname="functions" name="version" />
    <testcase classname="functions" name="weekday" />
    <testcase classname="functions" name="weekofyear" />
    <testcase classname="functions" name="when" />
    <testcase classname="functions" name="width_bucket" />
    <testcase classname="functions" name="window">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="window_time">
      <skipped message="it has no example that is a scalar call. Give one with --corpus" />
    </testcase>
    <testcase classname="functions" name="xpath" />
    <testcase classname="functions" name="xpath_boolean" />
    <testcase classname="functions" name="xpath_double" />
    <testcase classname="functions" name="xpath_float" />
    <testcase classname="functions" name="xpath_int" />
    <testcase classname="functions" name="xpath_long" />
    <testcase classname="functions" name="xpath_number" />
    <testcase classname="functions" name="xpath_short" />
    <testcase classname="functions" name="xpath_string" />
    <testcase classname="functions" name="xxhash64" />
    <testcase classname="functions" name="year" />
    <testcase classname="functions" name="zeroifnull" />
    <testcase classname="functions" name="zip_with" />
    <testcase classname="functions" name="|" />
    <testcase classname="functions" name="~" />
  </testsuite>
</testsuites>
