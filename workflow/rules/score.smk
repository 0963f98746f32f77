rule score:
    input:
        truth=rules.simulate.output.truth,
        fits=of_each_method(rules.fit.output.fits),
        drawn=rules.simulate.output.receipt,
        fitted=of_each_method(rules.fit.output.receipt),
        clock=clock("score"),
    output:
        scores="results/{study}/batches/{batch}/scores.jsonl",
        receipt="results/{study}/batches/{batch}/scores.receipt",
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
        " --made {input.drawn:q} {input.fitted:q} --scores {output.scores:q}"
        " --receipt {output.receipt:q} 2>&1 | tee {log:q}"
