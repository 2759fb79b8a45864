rule transform:
    """Check the table, rank within each sample, and draw a seed if none is set."""
    input:
        plan,
        files("prepare"),
    output:
        directory(WORK / "transform"),
    log:
        LOGS / "transform.log",
    threads: need("transform", "threads")
    resources:
        mem_mb=need("transform", "mem_mb"),
        runtime=need("transform", "runtime"),
    params:
        options=options("prepare"),
    run:
        take(jobs.transform, wildcards, input, output, params, threads, log)


rule mim:
    """Search one shard of the pairs, under the real labels and every permutation."""
    input:
        study=rules.transform.output[0],
    output:
        temp(directory(WORK / "mim" / "{scatteritem}")),
    log:
        LOGS / "mim.{scatteritem}.log",
    threads: need("mim", "threads")
    resources:
        mem_mb=need("mim", "mem_mb"),
        runtime=need("mim", "runtime"),
    params:
        options=options("search"),
    run:
        take(jobs.mim, wildcards, input, output, params, threads, log)


rule merge:
    """Pick each labeling's best pairs from the shards' candidates."""
    input:
        study=rules.transform.output[0],
        shards=expand(rules.mim.output, scatteritem=SHARDS, allow_missing=True),
    output:
        directory(WORK / "merge"),
    log:
        LOGS / "merge.log",
    threads: need("merge", "threads")
    resources:
        mem_mb=need("merge", "mem_mb"),
        runtime=need("merge", "runtime"),
    params:
        options=options("search"),
    run:
        take(jobs.merge, wildcards, input, output, params, threads, log)


rule relief:
    """Work out the p-values, find all pairs that hold up, and score the best with Relief."""
    input:
        study=rules.transform.output[0],
        picked=rules.merge.output[0],
    output:
        directory(WORK / "relief"),
    log:
        LOGS / "relief.log",
    threads: need("relief", "threads")
    resources:
        mem_mb=need("relief", "mem_mb"),
        runtime=need("relief", "runtime"),
    params:
        options=options("result"),
    run:
        take(jobs.relief, wildcards, input, output, params, threads, log)
