rule transform:
    """Check the table, rank within each sample, and draw a seed if none is set."""
    output:
        study=PLAN.output("transform"),
        facts=PLAN.facts,
    log:
        PLAN.log("transform"),
    conda:
        "../envs/polars-tsp.yaml"
    threads: need("transform", "threads")
    resources:
        mem_mb=need("transform", "mem_mb"),
        runtime=need("transform", "runtime"),
    params:
        **JOB,
    shell:
        "{params.python:q} -Pm polars_tsp.pipeline.jobs {params.plan:q} transform {threads} > {log:q} 2>&1"


rule mim:
    """Search one shard of the pairs, under the real labels and every permutation."""
    input:
        study=rules.transform.output,
    output:
        shard=temp(PLAN.output("mim", "{scatteritem}.npy")),
    log:
        PLAN.log("mim.{scatteritem}"),
    conda:
        "../envs/polars-tsp.yaml"
    threads: need("mim", "threads")
    resources:
        mem_mb=need("mim", "mem_mb"),
        runtime=need("mim", "runtime"),
    params:
        **JOB,
    shell:
        "{params.python:q} -Pm polars_tsp.pipeline.jobs {params.plan:q} mim {threads} {output.shard:q} > {log:q} 2>&1"


rule merge:
    """Pick each labeling's best pairs from the shards' candidates."""
    input:
        study=rules.transform.output,
        shards=gather.shards(rules.mim.output.shard),
    output:
        PLAN.output("merge"),
    log:
        PLAN.log("merge"),
    conda:
        "../envs/polars-tsp.yaml"
    threads: need("merge", "threads")
    resources:
        mem_mb=need("merge", "mem_mb"),
        runtime=need("merge", "runtime"),
    params:
        **JOB,
    shell:
        "{params.python:q} -Pm polars_tsp.pipeline.jobs {params.plan:q} merge {threads} {input.shards:q} > {log:q} 2>&1"


rule relief:
    """Score each labeling's pairs with Relief, and work out the p-values."""
    input:
        study=rules.transform.output,
        picked=rules.merge.output,
    output:
        PLAN.output("relief"),
    log:
        PLAN.log("relief"),
    conda:
        "../envs/polars-tsp.yaml"
    threads: need("relief", "threads")
    resources:
        mem_mb=need("relief", "mem_mb"),
        runtime=need("relief", "runtime"),
    params:
        **JOB,
    shell:
        "{params.python:q} -Pm polars_tsp.pipeline.jobs {params.plan:q} relief {threads} > {log:q} 2>&1"
