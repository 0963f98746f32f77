rule plot:
    input:
        performance=rules.summarize.output.performance,
        timings=rules.collect.output.timings,
        replicates=rules.collect.output.replicates,
        draws=rules.collect.output.draws,
    output:
        report(
            directory("results/{study}/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="{study}",
            labels={"result": "figure: {figure}"},
        ),
    log:
        "results/{study}/logs/plot.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000),
        runtime=growing(10),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).plot_job(),
    shell:
        "{params.stage} plot {params.job:q} --performance {input.performance:q}"
        " --timings {input.timings:q} --replicates {input.replicates:q}"
        " --draws {input.draws:q} --figures {output:q} 2>&1 | tee {log:q}"


rule tabulate:
    input:
        performance=rules.summarize.output.performance,
        timings=rules.collect.output.timings,
    output:
        page=report(
            "results/{study}/summary.html",
            caption="../report/tables.rst",
            category="{study}",
            labels={"result": "tables"},
        ),
        tables=directory("results/{study}/tables"),
    log:
        "results/{study}/logs/tabulate.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(250),
        runtime=growing(10),
    params:
        stage=stage,
        job=lambda wildcards: study(wildcards).tabulate_job(),
    shell:
        "{params.stage} tabulate {params.job:q} --performance {input.performance:q}"
        " --timings {input.timings:q} --page {output.page:q} --tables {output.tables:q}"
        " 2>&1 | tee {log:q}"
