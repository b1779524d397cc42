import json
from pathlib import Path

import pytest

from verifier.campaign import shard_file
from verifier.commands.check import merge
from verifier.errors import VerifierError

STORED = Path(__file__).parents[1] / "cases" / "stored" / "shards"


def contents():
    return [json.loads(path.read_text()) for path in sorted(STORED.rglob("shard.json"))]


def parsed(shards):
    return [shard_file.parse(json.dumps(shard), "shard.json") for shard in shards]


def keys_in(value):
    if isinstance(value, dict):
        return {*value, *keys_in(list(value.values()))}
    return {key for item in value for key in keys_in(item)} if isinstance(value, list) else set()


def test_a_record_is_written_with_the_keys_that_it_was_read_with():
    for stored in contents():
        [shard] = parsed([stored])
        written = json.loads(shard_file.render(shard))
        assert {"headings", "chunks", "leads", "followed", "by_rule"} <= keys_in(stored) & keys_in(written)
        assert parsed([{**written, "id_scheme": None}]) == [shard]


def test_a_warning_that_the_model_disagrees_in_an_old_record_becomes_a_doubt():
    shards = contents()
    assert merge(parsed(shards)).doubts == []
    shards[0]["chunks"][0]["cases"][0]["trials"][0]["warnings"] = ["THE MODEL AND SPARK DISAGREE."]
    [doubt] = merge(parsed(shards)).doubts
    assert "DISAGREE" in doubt


def test_the_shards_that_were_done_name_those_that_were_not():
    assert merge(parsed(contents()[:1])).not_reached == ["shard 2/2"]


def test_a_newer_format_is_refused():
    with pytest.raises(VerifierError, match="needs a newer"):
        parsed([{**contents()[0], "format": 2}])
