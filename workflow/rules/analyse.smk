# Snakemake deletes a job's outputs before it starts. So the fit goes to a draft, and the earlier
# folder stays until that is whole.
rule analyse:
    input:
        files=analysis_files,
        clock=clock("analyse"),
    output:
        draft=temp(directory("results/.drafts/{analysis}")),
        receipt=temp("results/.drafts/{analysis}.receipt"),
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
        job=lambda wildcards: PLAN.analyse_job(wildcards.analysis),
        earlier=earlier_analysis,
    shell:
        "{params.stage} analyse {params.job:q} --draft {output.draft:q} {params.earlier:q}"
        " --receipt {output.receipt:q} 2>&1 | tee {log:q}"


rule place_analysis:
    input:
        draft=rules.analyse.output.draft,
        receipt=rules.analyse.output.receipt,
        clock=clock("place_analysis"),
    output:
        folder=report(
            directory("results/analyses/{analysis}"),
            patterns=["figures/{name}.png", "{name}.txt", "{name}.csv"],
            caption="../report/analysis.rst",
            category="Your analyses",
            subcategory="{analysis}",
        ),
        receipt="results/analyses/.receipts/{analysis}",
    log:
        "results/logs/place_analysis/{analysis}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=lambda wildcards: PLAN.analyse_job(wildcards.analysis),
    shell:
        "(cp -R {input.draft:q} {output.folder:q} && cp {input.receipt:q} {output.receipt:q})"
        " 2>&1 | tee {log:q}"
