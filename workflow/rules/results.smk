rule signature:
    """Fit and cross-validate the classifier, or record why there is none."""
    input:
        study=rules.transform.output,
    output:
        PLAN.output("signature"),
    log:
        PLAN.log("signature"),
    conda:
        "../envs/polars-tsp.yaml"
    threads: need("signature", "threads")
    resources:
        mem_mb=need("signature", "mem_mb"),
        runtime=need("signature", "runtime"),
    params:
        **JOB,
    shell:
        "{params.python:q} -Pm polars_tsp.pipeline.jobs {params.plan:q} signature {threads} > {log:q} 2>&1"


rule report:
    """Render the report, then replace all results in outdir at once."""
    input:
        study=rules.transform.output,
        screen=rules.relief.output,
        signature=rules.signature.output,
    output:
        PLAN.receipt,
    log:
        PLAN.log("report"),
    conda:
        "../envs/polars-tsp.yaml"
    threads: need("report", "threads")
    resources:
        mem_mb=need("report", "mem_mb"),
        runtime=need("report", "runtime"),
    params:
        **JOB,
    shell:
        "{params.python:q} -Pm polars_tsp.pipeline.jobs {params.plan:q} report {threads} > {log:q} 2>&1"


rule results:
    """Declare the files that `report` wrote, so that a target or another rule can name them."""
    input:
        rules.report.output,
    output:
        [update(path) for path in PLAN.results],
    log:
        PLAN.log("results"),
    localrule: True
    conda:
        "../envs/polars-tsp.yaml"
    shell:
        # Only for a job with a command does Snakemake notice that its input is another now.
        "ls -l {output:q} > {log:q}"
