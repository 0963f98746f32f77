rule simulate:
    output:
        data="results/{study}/batches/{batch}/data.records",
        truth="results/{study}/batches/{batch}/truth.records",
    log:
        "results/{study}/logs/simulate/{batch}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(500),
        runtime=growing(lambda wildcards: study(wildcards).minutes(0.005)),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).simulate_job(int(wildcards.batch)),
    shell:
        "{params.stage} simulate {params.job:q} --data {output.data:q} --truth {output.truth:q}"
        " 2>&1 | tee {log:q}"
