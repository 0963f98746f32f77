rule plot:
    input:
        performance=rules.summarize.output.performance,
        timings=rules.collect.output.timings,
        replicates=rules.collect.output.replicates,
        draws=rules.collect.output.draws,
        clock=clock("plot"),
    output:
        figures=report(
            directory("results/{study}/figures"),
            patterns=["{figure}.png"],
            caption="../report/figure.rst",
            category="{study}",
            labels={"result": "figure: {figure}"},
        ),
        receipt="results/{study}/.receipts/plot",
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
        " --draws {input.draws:q} --figures {output.figures:q}"
        " --receipt {output.receipt:q} 2>&1 | tee {log:q}"


rule tabulate:
    input:
        performance=rules.summarize.output.performance,
        timings=rules.collect.output.timings,
        clock=clock("tabulate"),
    output:
        page=report(
            "results/{study}/summary.html",
            caption="../report/tables.rst",
            category="{study}",
            labels={"result": "tables"},
        ),
        tables=directory("results/{study}/tables"),
        receipt="results/{study}/.receipts/tabulate",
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
        " --receipt {output.receipt:q} 2>&1 | tee {log:q}"
