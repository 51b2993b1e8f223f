rule report:
    """Write every report, whatever went wrong before."""
    input:
        planned("report"),
    output:
        folder("report"),
        outcome=RESULTS + "/outcome.json",
        reports=[f"{RESULTS}/{name}" for name in REPORTS],
        pages=[f"{RESULTS}/reports/{study}.html" for study in PLAN.studies],
    log:
        RESULTS + "/logs/report.log",
    localrule: True
    params:
        call=call("report"),
    shell:
        JOB


rule gate:
    """Fail unless all went as expected. It owns no report, since Snakemake removes a failed job's outputs."""
    input:
        outcome=rules.report.output.outcome,
        reports=rules.report.output.reports,
        pages=rules.report.output.pages,
    output:
        touch(RESULTS + "/passed"),
    log:
        RESULTS + "/logs/gate.log",
    localrule: True
    params:
        call=program("gate"),
    shell:
        "{params.call} {input.outcome:q} 2>&1 | tee {log:q} >&2"
