rule prepare:
    input:
        clock("prepare"),
    output:
        receipt="results/{study}/.receipts/prepare",
    log:
        "results/{study}/logs/prepare.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=stage,
        job=lambda wildcards: "{}",
        folder=study_folder,
    shell:
        "{params.stage} prepare {params.job:q} --folder {params.folder:q} --receipt {output.receipt:q}"
        " 2>&1 | tee {log:q}"


rule simulate:
    input:
        prepared=rules.prepare.output.receipt,
        clock=clock("simulate"),
    output:
        data="results/{study}/batches/{batch}/data.records",
        truth="results/{study}/batches/{batch}/truth.records",
        receipt="results/{study}/batches/{batch}/data.receipt",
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
        " --receipt {output.receipt:q} 2>&1 | tee {log:q}"
