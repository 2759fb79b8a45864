rule signature:
    """Fit and cross-validate the classifier, or record why there is none."""
    input:
        files("learn"),
        study=rules.transform.output[0],
    output:
        directory(WORK / "signature"),
    log:
        LOGS / "signature.log",
    priority: 1  # A fault in a validation table should not wait for the search.
    threads: need("signature", "threads")
    resources:
        mem_mb=need("signature", "mem_mb"),
        runtime=need("signature", "runtime"),
    params:
        options=options("learn"),
    run:
        take(jobs.signature, wildcards, input, output, params, threads, log)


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
    params:
        options=options("write"),
    run:
        take(jobs.report, wildcards, input, output, params, threads, log)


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
            publish(output, log)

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
            "{params.python:q} -Pm polars_tsp.pipeline.jobs {output[0]:q} {log:q}"


if SETUP.request.learning.signature:

    rule signature_file:
        """Let a rule depend on signature.json, which is no output above as a study may have none."""
        input:
            rules.results.output,
        output:
            update(OUTDIR / "signature.json"),
        log:
            LOGS / "signature_file.log",
        localrule: True
        run:
            if error := jobs.confirm_signature(output[0], log[0]):
                raise WorkflowError(error)
