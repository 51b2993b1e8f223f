rule record:
    """Add the run to history/. Nothing there is an output, so Snakemake never removes it."""
    input:
        planned("record"),
    output:
        folder("record"),
    log:
        RESULTS + "/logs/record.log",
    localrule: True
    params:
        call=call("record"),
    shell:
        JOB


rule drift:
    """Compare the run with the baseline."""
    input:
        planned("drift"),
    output:
        folder("drift"),
    log:
        RESULTS + "/logs/drift.log",
    localrule: True
    params:
        call=call("drift"),
    shell:
        JOB
