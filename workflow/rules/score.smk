rule score:
    input:
        truth=rules.simulate.output.truth,
        fits=lambda wildcards: expand(
            rules.fit.output, method=study(wildcards).methods, **wildcards
        ),
    output:
        "results/{study}/batches/{batch}/scores.jsonl",
    log:
        "results/{study}/logs/score/{batch}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(500),
        runtime=growing(lambda wildcards: study(wildcards).minutes(0.005)),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).score_job(int(wildcards.batch)),
    shell:
        "{params.stage} score {params.job:q} --truth {input.truth:q} --fits {input.fits:q}"
        " --scores {output:q} 2>&1 | tee {log:q}"
