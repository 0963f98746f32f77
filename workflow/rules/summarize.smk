rule summarize:
    input:
        scores=of_each_batch(rules.score.output.scores),
        failures=rules.collect.output.failures,
        clock=clock("summarize"),
    output:
        summary="results/{study}/summary.csv",
        differences="results/{study}/differences.csv",
        performance="results/{study}/performance.csv",
        receipt="results/{study}/.receipts/summarize",
    log:
        "results/{study}/logs/summarize.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(250),
        runtime=growing(lambda wildcards: study(wildcards).minutes(0.0005, whole_study=True)),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).summarize_job(),
    shell:
        "{params.stage} summarize {params.job:q} --scores {input.scores:q}"
        " --failures {input.failures:q} --summary {output.summary:q}"
        " --differences {output.differences:q} --performance {output.performance:q}"
        " --receipt {output.receipt:q} 2>&1 | tee {log:q}"


rule reproduce:
    input:
        summaries=lambda wildcards: expand(
            rules.summarize.output.summary, study=list(published(target_of(wildcards)))
        ),
        differences=lambda wildcards: expand(
            rules.summarize.output.differences, study=list(published(target_of(wildcards)))
        ),
        clock=clock("reproduce"),
    output:
        table="results/{reproduction}.csv",
        page=report(
            "results/{reproduction}.html",
            caption="../report/reproduction.rst",
            category="Published numbers",
            labels={"table": "{reproduction}"},
        ),
        receipt="results/.receipts/{reproduction}",
    log:
        "results/logs/{reproduction}.log",
    wildcard_constraints:
        reproduction="|".join(REPRODUCTIONS.values()),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(250),
        runtime=growing(10),
    params:
        stage=stage,
        job=lambda wildcards: PLAN.job(
            "reproduce",
            studies=list(published(target_of(wildcards)).items()),
            designs={
                name: vars(PLAN.study(name).reported_design)
                for name in published(target_of(wildcards))
            },
            labels=config["labels"],
            after=summaries_made(published(target_of(wildcards))),
        ),
    shell:
        "{params.stage} reproduce {params.job:q} --summaries {input.summaries:q}"
        " --differences {input.differences:q} --table {output.table:q} --page {output.page:q}"
        " --receipt {output.receipt:q} 2>&1 | tee {log:q}"
