rule signature:
    """Fit and cross-validate the classifier, or record why there is none."""
    input:
        **files("learn"),
        study=rules.transform.output[0],
    output:
        directory(WORK / "signature"),
    log:
        LOGS / "signature.log",
    threads: need("signature", "threads")
    resources:
        mem_mb=need("signature", "mem_mb"),
        runtime=need("signature", "runtime"),
    params:
        options=SETUP.options("learn"),
    run:
        take(jobs.signature, input, output, params, threads, log)


rule report:
    """Render the report, and write the other results beside it."""
    input:
        study=rules.transform.output[0],
        screen=rules.relief.output[0],
        learnt=rules.signature.output[0],
    output:
        directory(WORK / "report"),
    log:
        LOGS / "report.log",
    threads: need("report", "threads")
    resources:
        mem_mb=need("report", "mem_mb"),
        runtime=need("report", "runtime"),
    run:
        take(jobs.report, input, output, params, threads, log)


if STANDALONE:

    rule results:
        """Put the results into outdir. Until this moment, those of an earlier run stay."""
        input:
            rules.report.output,
        output:
            [result(name) for name in ALWAYS],
        log:
            LOGS / "results.log",
        localrule: True
        run:
            publish(input, output, log)

else:

    # A command needs no second Snakemake, which on failure would lose the earlier results.
    rule results:
        """Put the results into outdir. Until this moment, those of an earlier run stay."""
        input:
            rules.report.output,
        output:
            [result(name) for name in ALWAYS],
        log:
            LOGS / "results.log",
        localrule: True
        container:
            None
        params:
            python=sys.executable,
        shell:
            "{params.python:q} -Pm polars_tsp.pipeline.jobs {input:q} {output[0]:q} {log:q}"
