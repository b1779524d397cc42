"""`python -m benchmarks [PART...]`"""

import sys

from benchmarks import benefits, campaign, commands, discovery, planted, projects, throughput, tpc

PARTS = {"throughput": throughput.main, "commands": commands.main, "projects": projects.main, "benefits": benefits.main}
ON_REQUEST = {
    "campaign": campaign.main,
    "discovery": discovery.on_installed_spark,
    "fixed-bugs": discovery.on_old_spark,
    "planted": planted.main,
    "tpc-queries": tpc.queries,
    "tpc-slips": tpc.slips,
    "tpc-slips-released": tpc.released_slips,
    "tpc-refactorings": tpc.refactorings,
}

if __name__ == "__main__":
    known = PARTS | ON_REQUEST
    if unknown := [name for name in sys.argv[1:] if name not in known]:
        sys.exit(f"There is no part {unknown[0]}. There are: {', '.join(known)}.")
    for name in sys.argv[1:] or PARTS:
        print(f"\n## {name}", flush=True)
        known[name]()
