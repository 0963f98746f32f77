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
        clock=clock("fit"),
        forced=pass_on_forcing,
    output:
        fits="results/{study}/batches/{batch}/fits/{method}.records",
        receipt="results/{study}/batches/{batch}/fits/{method}.receipt",
    log:
        "results/{study}/logs/fit/{method}/{batch}.log",
    conda:
        method_environment
    threads: 1
    resources:
        mem_mb=growing(lambda wildcards: method_settings(wildcards)["mem_mb"]),
        runtime=growing(lambda wildcards: study(wildcards).fit_minutes(wildcards.method)),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).fit_job(wildcards.method, int(wildcards.batch)),
        # The store is in it. That is no output, so that Snakemake never deletes it.
        folder=study_folder,
        # Untracked, like `stage`: a change in another method reruns nothing here.
        context=lambda wildcards, threads: study(wildcards).fit_context(wildcards.method),
    shell:
        "{params.stage} fit {params.job:q} --data {input.data:q} --truth {input.truth:q}"
        " --folder {params.folder:q} --context {params.context:q} --mem {resources.mem_mb}"
        " --log {log:q} --fits {output.fits:q} --receipt {output.receipt:q} 2>&1 | tee -a {log:q}"
