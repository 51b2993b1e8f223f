from snakemake.utils import min_version

min_version("9.27")


include: "rules/common.smk"
include: "rules/tables.smk"
include: "rules/models.smk"
include: "rules/analyses.smk"
include: "rules/verdicts.smk"
include: "rules/history.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.gate.output,
