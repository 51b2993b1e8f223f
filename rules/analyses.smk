rule analyse_seeds:
    """Run the analyses under one share of the seeds, but for what is kept from earlier runs."""
    input:
        planned("analyse"),
    output:
        folder("analyse", "{study}", "{number}"),
    log:
        RESULTS + "/logs/studies/{study}/analyse-{number}.log",
    threads: 1
    resources:
        mem_mb=4000,
        runtime=240,
    params:
        call=call("analyse"),
    shell:
        JOB


rule analyse:
    """Target: every study's analyses, under all their seeds."""
    input:
        folders("analyse"),
    log:
        RESULTS + "/logs/studies/_analyse.log",
    localrule: True
    params:
        call=program("stage_gate"),
    shell:
        STAGE_GATE
