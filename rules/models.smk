rule train_models:
    """Fit and save a share of the first seed's models, and run scripts as written."""
    input:
        planned("train"),
    output:
        folder("train", "{study}", "{number}"),
    log:
        RESULTS + "/logs/studies/{study}/train-{number}.log",
    priority: 1
    threads: 1
    resources:
        mem_mb=4000,
        runtime=240,
    params:
        call=call("train"),
    shell:
        JOB


rule train:
    """Target: every study's first models."""
    input:
        folders("train"),
    log:
        RESULTS + "/logs/studies/_train.log",
    localrule: True
    params:
        call=program("stage_gate"),
    shell:
        STAGE_GATE
