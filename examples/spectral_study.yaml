# snakemake --cores 2 --configfile examples/spectral_study.yaml
only: [against_spectral]

methods:
  spectral:
    function: examples.spectral_method.spectral
    options: { n_blocks: 3 }

studies:
  against_spectral:
    aim: How does spectral clustering, told the number of blocks, compare with the block models?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { density: 0.05, delta: 0.8 }
    factors:
      epsilon: [1, 2, 4]
    replicates: 20
    methods: [multilevel, spectral]
    estimands: [blocks]
    comparisons: [[multilevel, spectral]]
    figures:
      ari: { x: epsilon, measures: [ari_individuals], caption: Mean ARI of the individuals' blocks. }
