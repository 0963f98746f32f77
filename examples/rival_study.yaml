# snakemake --cores 2 --configfile examples/rival_study.yaml
only: [against_r]

methods:
  rival:
    script: examples/rival.R
    timeout: 60

studies:
  against_r:
    aim: How much does k-means in R lose by being told the wrong number of blocks?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { density: 0.05, delta: 0.8 }
    factors:
      epsilon: [2, 4]
      n_blocks: [2, 3, 4]
    method_factors: { n_blocks: [rival] }
    replicates: 20
    methods: [multilevel, rival]
    estimands: [blocks]
    comparisons: [[multilevel, rival]]
    figures:
      ari: { x: n_blocks, measures: [ari_individuals], caption: Mean ARI of the individuals' blocks. }
