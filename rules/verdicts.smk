rule judge:
    """Gather the quantities and give each claim its verdict."""
    input:
        planned("judge"),
    output:
        folder("judge"),
    log:
        RESULTS + "/logs/judge.log",
    localrule: True
    params:
        call=call("judge"),
    shell:
        JOB
