rule analyse:
    input:
        analysis_files,
    output:
        report(
            directory("results/analyses/{analysis}"),
            patterns=["figures/{name}.png", "{name}.txt", "{name}.csv"],
            caption="../report/analysis.rst",
            category="Your analyses",
            subcategory="{analysis}",
        ),
    log:
        "results/logs/analyse/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: 4
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        stage=stage,
        job=lambda wildcards: PLAN.job("analyse", options=PLAN.analyses[wildcards.analysis]),
    shell:
        "{params.stage} analyse {params.job:q} --out {output:q} 2>&1 | tee {log:q}"
