"""The audit's checklist in words: each line's question, and the usual mend for a function that fails it."""

from __future__ import annotations

from typing import NamedTuple

from verifier.triage.finding import ChecklistLine as Line


class Wording(NamedTuple):
    question: str
    mend: str


LINES = {
    Line.NULL_INTOLERANCE: Wording(
        "Is it null-intolerant, and does it say so?",
        "Return NULL for a NULL argument on every path, or stop declaring `nullIntolerant`.",
    ),
    Line.NULLABLE: Wording(
        "Is `nullable` true to what it returns?",
        "Override `nullable` to be true: by default it only asks the arguments.",
    ),
    Line.BACKENDS: Wording(
        "Do generated code and the interpreter agree, errors included?",
        "Have `eval` and `doGenCode` call one shared method, and evaluate the arguments in one order.",
    ),
    Line.FOLDING: Wording(
        "Does folding constant arguments give what columns give?",
        "Make the path for foldable arguments compute what the general path does.",
    ),
    Line.DETERMINISTIC: Wording(
        "Is `deterministic` true?",
        "Mix in `Nondeterministic`, or take the clock, the random source or the shared state out of it.",
    ),
    Line.EVALUATIONS: Wording(
        "Is each argument evaluated at most once?",
        "Keep the argument's value in a local variable. In a replacement, name it once with `With`.",
    ),
    Line.ERRORS: Wording(
        "Does it raise only errors of a named class?",
        "Check the argument, or catch the exception, and raise a Spark error with a class.",
    ),
    Line.STATE: Wording(
        "Does each row get the answer that it would get alone, and is any state declared?",
        "Reset what it reuses before each row, not after; return a value that it will not write to again; "
        "and override `stateful` to be true if a field changes.",
    ),
    Line.COPIES: Wording(
        "Does it survive being copied and serialized?",
        "Pass every field on in `withNewChildInternal`, and make helpers `@transient lazy val`.",
    ),
    Line.EQUALITY: Wording(
        "Does `semanticEquals` tell apart calls that give different answers?",
        "Put each field that changes the answer in the first parameter list, and keep it in `canonicalized`.",
    ),
    Line.SQL: Wording(
        "Does its `sql` parse back to the same call?",
        "Override `prettyName` with its registered name, and `sql` to print every argument that the call was given.",
    ),
    Line.TYPE: Wording(
        "Do its values fit its type?",
        "Widen `dataType` (`containsNull`, `valueContainsNull`, a field's `nullable`, the precision), "
        "or bring the value to it, as with `toPrecision`.",
    ),
    Line.COLLATION: Wording(
        "Does it treat strings alike that their collation makes equal?",
        "Compare, search or hash by the collation, or accept only UTF8_BINARY. "
        "If bytes are meant, say in its docs that it is case-sensitive.",
    ),
    Line.FLOATS: Wording(
        "Does it treat -0.0 as 0.0, and NaN as equal to NaN?",
        "Compare with `SQLOrderingUtil` or the type's ordering, and normalize a float before it is hashed.",
    ),
    Line.EXAMPLES: Wording(
        "Do its documented examples give their documented results?",
        "Correct the code or the example, whichever is wrong.",
    ),
    Line.ARGUMENTS: Wording(
        "Is the answer the same whichever arguments are NOT NULL, computed or constant?",
        "Look at the code that asks `nullable` or `foldable`: each branch must set the result and its null flag.",
    ),
    Line.PARQUET: Wording(
        "Is the answer the same in a real job on a Parquet table?",
        "Read a value only through its interface (`ArrayData`, `InternalRow`), and copy it before keeping it.",
    ),
    Line.MERGE: Wording(
        "Do any partitions, empty and all-NULL ones too, merge to the answer of one?",
        "Make `merge` combine all of both buffers, and change nothing when either is still the initial one.",
    ),
    Line.ORDER: Wording(
        "Is the answer the same in any order of rows, unless its docs say otherwise?",
        "Break ties by value, or say in its docs that it depends on the order of the rows.",
    ),
    Line.NO_ROWS: Wording(
        "Is it right on no rows?",
        "Give NULL and be `nullable`. For any other result, also override `defaultResult`, which subqueries use.",
    ),
    Line.NULL_INPUTS: Wording(
        "Does it pass over NULL inputs?",
        "Leave the buffer as it is for a NULL, or say in its docs what it does with one.",
    ),
    Line.DISTINCT_FILTER: Wording(
        "Is it right with DISTINCT and with FILTER?",
        "Read the input only through its children, and the buffers only at their offsets.",
    ),
    Line.WINDOW: Wording(
        "Is it right as a window function?",
        "Do not change the buffer in `eval`, which a window calls after each row, and reset it all in `initialize`.",
    ),
    Line.BUFFER: Wording(
        "Does its buffer survive being serialized, and lying beside another aggregate's?",
        "Have `deserialize` restore all that the buffer held, and read and write it only at its offsets.",
    ),
}
