rule compile:
    output:
        touch("results/.compiled/{module}-{source}"),
    log:
        "results/logs/compile/{module}-{source}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000),
        runtime=growing(15),
    params:
        stage=stage,
        job=lambda wildcards: json.dumps({"module": wildcards.module}),
    shell:
        "{params.stage} compile {params.job:q} 2>&1 | tee {log:q}"


rule fit:
    input:
        data=rules.simulate.output.data,
        truth=rules.simulate.output.truth,
        compiled=lambda wildcards: expand(
            "results/.compiled/{version}", version=study(wildcards).compiled(wildcards.method)
        ),
    output:
        "results/{study}/batches/{batch}/fits/{method}.records",
    log:
        "results/{study}/logs/fit/{method}/{batch}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(lambda wildcards: method_settings(wildcards)["mem_mb"]),
        runtime=growing(
            lambda wildcards: study(wildcards).minutes(method_settings(wildcards)["seconds"])
        ),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).fit_job(wildcards.method),
    shell:
        "{params.stage} fit {params.job:q} --data {input.data:q} --truth {input.truth:q}"
        " --fits {output:q} 2>&1 | tee {log:q}"
