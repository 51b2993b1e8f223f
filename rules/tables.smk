rule fetch:
    """Bring in a study's inputs and verify the pinned ones."""
    input:
        planned("fetch"),
    output:
        folder("fetch", "{study}"),
    log:
        RESULTS + "/logs/studies/{study}/fetch.log",
    priority: 1
    localrule: True
    params:
        call=call("fetch"),
    shell:
        JOB


rule prepare_tables:
    """Read a study's tables and run their steps."""
    input:
        planned("prepare"),
    output:
        folder("prepare", "{study}"),
    log:
        RESULTS + "/logs/studies/{study}/prepare.log",
    priority: 1
    threads: 1
    resources:
        mem_mb=4000,
        runtime=30,
    params:
        call=call("prepare"),
    shell:
        JOB


rule prepare:
    """Target: every study's tables."""
    input:
        folders("prepare"),
    log:
        RESULTS + "/logs/studies/_prepare.log",
    localrule: True
    params:
        call=program("stage_gate"),
    shell:
        STAGE_GATE
