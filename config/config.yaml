# README.md, beside this file, explains every key.

# Chosen before any result was seen.
seed: 20270102

studies:
  manet_covariates:
    aim: Do covariates improve manet's allocations, and are their coefficients recovered?
    generator:
      function: affinet.study.manet.generators.probit
      parameters:
        n_actors: 100
        n_events: 15
        # None, first, second, both. The paper does not state them.
        weights: [0.25, 0.25, 0.25, 0.25]
        mu: [0.1, -0.3]
        beta: [-0.5, 0.9]
        gamma1: [1.2, -0.8]
        gamma2: [-0.8, 1.2]
    replicates: 50
    methods: [manet, manet_cov, manet_published, manet_cov_published, oracle]
    estimands: [heirs, coefficients]
    comparisons:
      - [manet_cov, manet]
      - [manet_cov_published, manet_published]
      - [manet_published, manet]
      - [manet_cov_published, manet_cov]
    published: # Ranciati et al., section 3.
      - { methods: [manet, manet_published], measure: ari, values: [0.7906], replicates: 50 }
      - { methods: [manet_cov, manet_cov_published], measure: ari, values: [0.8126], replicates: 50 }
      - { methods: [manet, manet_published], measure: mer, values: [0.0892], replicates: 50 }
      - { methods: [manet_cov, manet_cov_published], measure: mer, values: [0.0810], replicates: 50 }
      - { methods: [manet_cov], baseline: manet, measure: ari, values: [0.0220], replicates: 50 }
      - { methods: [manet_cov_published], baseline: manet_published,
          measure: ari, values: [0.0220], replicates: 50 }
      - { methods: [manet_cov], baseline: manet, measure: mer, values: [-0.0082], replicates: 50 }
      - { methods: [manet_cov_published], baseline: manet_published,
          measure: mer, values: [-0.0082], replicates: 50 }
    figures:
      methods:
        kind: methods
        measures: [ari, mer]
        caption: >-
          Mean ARI and MER of each method, and below them the paired differences, with 95% Monte
          Carlo intervals. Crosses are the published values.
      posteriors:
        kind: posteriors
        measures: [mu, beta, gamma1, gamma2]
        methods: [manet_cov, manet_cov_published]
        caption: >-
          The paper's Figure 1: posterior densities of the coefficients in each cluster, pooled
          over the chains after aligning them to the truth. Vertical lines are the true values.
      spread:
        kind: distribution
        measures: [ari]
        caption: >-
          ARI over the replicates. The line is the median, the widest box holds half of them, and
          each narrower one half of the rest.
      intervals:
        kind: zip
        measures: [mu_0, beta_1]
        methods: [manet_cov, manet_cov_published]
        caption: >-
          Each replicate's 95% credible interval less the truth, ranked by how far the estimate is
          off. At 95% coverage the misses begin at the dotted line.
    tables:
      allocations:
        measures: [ari, mer]
        percent: [ari, mer]
        caption: Agreement of the allocations with the true heirs.
      gains:
        measures: [ari]
        percent: [ari]
        paired: true
        caption: Paired differences in ARI.
      coefficients:
        measures: ["bias_*", "empirical_se_*", "model_se_*", "coverage_*"]
        methods: [manet_cov]
        percent: ["coverage_*"]
        caption: Posterior means and 95% credible intervals of the coefficients in each cluster.
    target_mcse: { ari: 0.015 }

  multilevel_epsilon:
    aim: How strong must the individuals' blocks be to be found, with and without the organizations?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { delta: 0.8 }
    factors:
      density: [0.01, 0.05, 0.1]
      epsilon: [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8]
    replicates: 50
    batch_size: 3000
    methods: [multilevel, multilevel_default, multilevel_oracle]
    estimands: [blocks, block_parameters, independence]
    comparisons: [[multilevel, independent_sbm], [multilevel_default, multilevel]]
    figures:
      ari:
        x: epsilon
        methods: [multilevel, independent_sbm]
        measures: [ari_individuals, ari_organizations]
        y_range: [0, 1]
        caption: Mean ARI of each level's blocks. Bands are 95% Monte Carlo intervals.
      block_counts:
        x: epsilon
        methods: [multilevel, independent_sbm]
        measures: [n_blocks_individuals, n_blocks_organizations]
        y_range: [1, 3.2]
        y_line: 3
        caption: >-
          Mean number of blocks that ICL selects, with 95% Monte Carlo bands. The dotted line is
          the true number.
      decision:
        x: epsilon
        methods: [multilevel, independent_sbm]
        measures: [interdependent]
        y_label: Interdependent by ICL
        y_range: [0, 1]
        caption: >-
          Share of replicates in which ICL finds the levels interdependent, with 95% Monte Carlo
          bands. By design the levels' true blocks are interdependent (δ = 0.8), but at ε = 0 the
          individuals' ties carry no trace of their blocks, so there is nothing to find.
      default_ari:
        x: epsilon
        methods: [multilevel_default, multilevel, oracle]
        measures: [ari_individuals]
        y_range: [0, 1]
        caption: >-
          Mean ARI of the individuals' blocks under affinet's default, under the slides' ICL, and
          given the true parameters, with 95% Monte Carlo bands.
      default_verdict:
        x: epsilon
        methods: [multilevel_default, multilevel]
        measures: [interdependent, rejected]
        overlay: true
        y_label: Share of replicates
        y_range: [0, 1]
        y_line: 0.05
        caption: >-
          Share of replicates in which each criterion prefers the joint model, and in which the
          default's test rejects at 5% (the dotted line), with 95% Monte Carlo bands.
          At ε = 0 the two networks are independent.
    tables:
      ari:
        measures: [ari_individuals]
        methods: [multilevel, independent_sbm]
        where: { epsilon: [1, 2, 3, 4, 6] }
        columns: [density]
        wide: true
        caption: Recovery of the individuals' blocks as they grow stronger.

  multilevel_delta:
    aim: How closely must the levels' blocks be tied for ICL to notice, and what does it gain?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { epsilon: 2 }
    factors:
      density: [0.03, 0.05, 0.1]
      delta: [0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.3333333333333333, 0.35, 0.4, 0.45,
              0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1]
    replicates: 50
    batch_size: 3000
    methods: [multilevel, multilevel_default, multilevel_oracle]
    estimands: [blocks, block_parameters, independence]
    comparisons: [[multilevel, independent_sbm], [multilevel_default, multilevel]]
    figures:
      ari:
        x: delta
        methods: [multilevel, independent_sbm]
        measures: [ari_individuals]
        y_range: [0, 1]
        x_line: 0.3333333333333333
        caption: >-
          Mean ARI of the individuals' blocks, with 95% Monte Carlo bands. The levels are
          independent at the dotted line, δ = 1/3.
      block_counts:
        x: delta
        methods: [multilevel, independent_sbm]
        measures: [n_blocks_individuals]
        y_range: [1, 3.2]
        y_line: 3
        caption: >-
          Mean number of blocks that ICL selects, with 95% Monte Carlo bands. The dotted line is
          the true number.
      decision:
        x: delta
        methods: [multilevel, independent_sbm]
        measures: [interdependent]
        y_label: Interdependent by ICL
        y_range: [0, 1]
        x_line: 0.3333333333333333
        caption: >-
          Share of replicates in which ICL finds the levels interdependent, with 95% Monte Carlo
          bands. They are independent at the dotted line, δ = 1/3.
      default_ari:
        x: delta
        methods: [multilevel_default, multilevel, oracle]
        measures: [ari_individuals]
        y_range: [0, 1]
        x_line: 0.3333333333333333
        caption: >-
          Mean ARI of the individuals' blocks under affinet's default, under the slides' ICL, and
          given the true parameters, with 95% Monte Carlo bands.
      default_verdict:
        x: delta
        methods: [multilevel_default, multilevel]
        measures: [interdependent, rejected]
        overlay: true
        y_label: Share of replicates
        y_range: [0, 1]
        y_line: 0.05
        x_line: 0.3333333333333333
        caption: >-
          Share of replicates in which each criterion prefers the joint model, and in which the
          default's test rejects at 5% (the dotted line), with 95% Monte Carlo bands.
          The levels are independent at δ = 1/3.
    tables:
      organizations:
        measures: [ari_organizations]
        methods: [multilevel, independent_sbm]
        where: { delta: [0, 0.3333333333333333, 0.6, 1] }
        columns: [density]
        wide: true
        caption: Recovery of the organizations' blocks, which are strong at every point.

  topologies:
    target: extended
    aim: Does the gain from the other level hold for each topology, and on each level?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { delta: 0.8 }
    factors:
      level: [individuals, organizations]
      density: [0.01, 0.05, 0.1]
      topology: [assortative, disassortative, core_periphery]
      epsilon: [0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8]
    replicates: 50
    batch_size: 1500
    methods: [multilevel]
    estimands: [blocks, independence]
    comparisons: [[multilevel, independent_sbm]]
    figures:
      individuals:
        x: epsilon
        measures: [ari_individuals]
        y_range: [0, 1]
        where: { level: individuals }
        caption: Mean ARI of the individuals' blocks as their topology varies, with 95% Monte Carlo bands.
      organizations:
        x: epsilon
        measures: [ari_organizations]
        y_range: [0, 1]
        where: { level: organizations }
        caption: Mean ARI of the organizations' blocks as their topology varies, with 95% Monte Carlo bands.

  trade_fair:
    target: extended
    aim: >-
      If the slides' fit to the trade fair were the truth, how often would their answer come back?
      The real data are not public, so these networks are simulated from that fit.
    generator:
      function: affinet.study.multilevel.trade_fair.published_fit
    replicates: 500
    methods: [multilevel, multilevel_bic, multilevel_default]
    estimands: [blocks, independence, whole_answer]
    comparisons: [[multilevel, independent_sbm], [multilevel_bic, independent_sbm_bic]]
    tables:
      answer:
        measures: [whole_answer, right_count_individuals, right_count_organizations, interdependent]
        methods: [multilevel, multilevel_bic, multilevel_default]
        percent: ["*"]
        columns: [method]
        caption: >-
          How often the slides' answer comes back from networks simulated from their fit: 4 blocks
          of individuals, 3 of organizations, and interdependent levels.
    figures:
      ari:
        kind: distribution
        measures: [ari_individuals, ari_organizations]
        caption: ARI over the networks simulated from the published fit.

  hard_to_infer:
    target: extended
    aim: When both levels are weak, how much comes from the model and how much from the criterion?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters:
        n_individuals: 120
        n_organizations: 40
        n_blocks: 2
        affiliation: uniform
        # 0.10 within blocks and 0.21 between.
        topology: disassortative
        density: 0.1
        epsilon: 1.1
        other_within: 0.29
        other_between: 0.1
    factors:
      delta: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1]
    replicates: 200
    batch_size: 1500
    methods: [multilevel, multilevel_bic]
    estimands: [blocks, independence]
    comparisons:
      - [multilevel, independent_sbm]
      - [multilevel_bic, independent_sbm_bic]
    published: # The MLVSBM package's article "Hard to Infer Levels". The last two are means over δ.
      - methods: [multilevel, multilevel_bic]
        measure: ari_individuals
        at: { delta: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1] }
        values: [0.479, 0.602, 0.447, 0.582, 0.485, 0.597, 0.585, 0.57, 0.681, 0.689, 0.699]
        se: [0.055, 0.048, 0.058, 0.049, 0.051, 0.051, 0.053, 0.055, 0.055, 0.056, 0.062]
      - methods: [multilevel, multilevel_bic]
        measure: ari_organizations
        at: { delta: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1] }
        values: [0.105, 0.03, 0.061, 0.099, 0.254, 0.355, 0.474, 0.473, 0.606, 0.678, 0.668]
        se: [0.041, 0.021, 0.03, 0.04, 0.053, 0.06, 0.062, 0.059, 0.061, 0.061, 0.063]
      - methods: [independent_sbm, independent_sbm_bic]
        measure: ari_individuals
        at: { delta: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1] }
        values: [0.198, 0.252, 0.234, 0.244, 0.151, 0.212, 0.261, 0.273, 0.127, 0.292, 0.192]
        se: [0.049, 0.053, 0.054, 0.054, 0.043, 0.051, 0.053, 0.055, 0.042, 0.056, 0.052]
      - methods: [independent_sbm, independent_sbm_bic]
        measure: ari_organizations
        at: { delta: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1] }
        values: [0.02, 0.03, 0.013, 0.014, 0.052, 0.018, 0.018, 0.0, 0.05, 0.052, 0.034]
        se: [0.02, 0.021, 0.013, 0.014, 0.03, 0.018, 0.018, 0.0, 0.028, 0.03, 0.024]
      - { methods: [multilevel, multilevel_bic], measure: ari_individuals, values: [0.583], se: [0.016] }
      - { methods: [multilevel, multilevel_bic], measure: ari_organizations, values: [0.346], se: [0.016] }
    figures:
      ari:
        x: delta
        measures: [ari_individuals, ari_organizations]
        y_range: [0, 1]
        caption: >-
          Mean ARI under both criteria, with 95% Monte Carlo bands, beside the published means.
          The levels are independent at δ = 0.5.

  size_and_power:
    target: extended
    aim: How often do the ICL verdict and the permutation test find dependence, rightly or not?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { density: 0.1, epsilon: 2 }
    factors:
      unaffiliated: [0, 0.25]
      delta: [0.3333333333333333, 0.4, 0.45, 0.5, 0.55, 0.6]
    replicates: 500
    batch_size: 1500
    methods: [multilevel_tested]
    estimands: [independence]
    figures:
      power:
        x: delta
        measures: [interdependent, rejected]
        y_range: [0, 1]
        overlay: true
        y_label: Share of replicates
        y_line: 0.05
        caption: >-
          Share of replicates found interdependent by ICL, and by the permutation test at 5%, with
          95% Monte Carlo bands. The levels are independent at δ = 1/3. The dotted line is 5%.

  false_verdicts:
    target: extended
    aim: With independent levels, which features of real data mislead the ICL decision and the test?
    generator:
      function: affinet.study.multilevel.generators.named_design
      parameters:
        n_individuals: 300
        density: 0.05
        epsilon: 2
        delta: 0.3333333333333333
        affiliation: lognormal
    factors:
      design:
        colleagues_tie: { colleague_ties: 0.5 }
        colleagues_alike: { colleague_correlation: 0.5 }
        random_firms:
          n_organizations: 15
          other_within: 0.3
          other_between: 0.3
          density: 0.03
          epsilon: 0
          colleague_ties: 0.2
        large_hosts: { size_effect: 0.5 }
        large_and_tied: { size_effect: 0.5, colleague_ties: 0.5 }
        # Fixed before any fit to it was seen, as a check on the priors and the test.
        everything:
          n_individuals: 240
          n_organizations: 48
          n_blocks: 4
          delta: 0.25
          topology: disassortative
          directed: true
          family: poisson
          unaffiliated: 0.1
          multiple: 0.2
          unobserved: 0.1
          size_spread: 1.2
          size_effect: 0.7
          colleague_correlation: 0.3
          colleague_ties: 0.4
    replicates: 1000
    batch_size: 500
    methods: [multilevel, multilevel_default]
    estimands: [blocks, independence]
    tables:
      errors:
        measures: [interdependent, rejected]
        methods: [multilevel, multilevel_default]
        percent: ["*"]
        columns: [method]
        caption: >-
          How often the criterion prefers the joint model, and the permutation test rejects at 5%,
          although the levels are independent.
      hosts:
        measures: [ari_organizations]
        columns: [method]
        caption: Recovery of the organizations' blocks, with and without their members' ties.

  samplers:
    target: extended
    aim: Does the published sampler's approximation show in its calibration, bias and coverage?
    generator:
      function: affinet.study.manet.generators.from_prior
      parameters: { n_actors: 30, n_events: 6 }
    factors:
      covariates: [false, true]
    replicates: 1000
    batch_size: 1000
    methods: [exact, published]
    estimands: [calibration]
    comparisons: [[published, exact]]
    figures:
      ranks:
        kind: ranks
        measures: [rank_empty_weight, rank_overlap_weight, rank_lowest, rank_highest]
        caption: >-
          Simulation-based calibration: the distribution function of the truth's rank among the
          draws, less the uniform one. A calibrated sampler stays within the grey band in 95% of
          panels.

  manet_designs:
    target: extended
    aim: How do manet, manet+cov and two rivals without overlap fare as the data grow and the overlap changes?
    generator:
      function: affinet.study.manet.generators.probit
      parameters:
        n_actors: 100
        n_events: 15
        weights: [0.25, 0.25, 0.25, 0.25]
        mu: [0.1, -0.3]
        beta: [-0.5, 0.9]
        gamma1: [1.2, -0.8]
        gamma2: [-0.8, 1.2]
    factors:
      n_events: [6, 15]
      weights:
        little_overlap: [0.1, 0.425, 0.425, 0.05]
        equal: [0.25, 0.25, 0.25, 0.25]
        much_overlap: [0.1, 0.2, 0.2, 0.5]
      n_actors: [30, 100, 300]
    replicates: 50
    methods: [manet, manet_cov, mixture, latent_blocks, manet_dic, manet_cov_dic, oracle]
    estimands: [heirs, cluster_count]
    comparisons: [[manet_cov, manet], [manet, mixture], [manet, latent_blocks]]
    figures:
      ari:
        x: n_actors
        log_x: true
        measures: [ari]
        y_range: [0, 1]
        methods: [manet, manet_cov, mixture, latent_blocks, oracle]
        caption: >-
          Mean ARI of the allocations, with 95% Monte Carlo bands. The mixture and the latent
          block model have four clusters of actors, one for each heir.
      dic:
        x: n_actors
        log_x: true
        measures: [right_count]
        y_range: [0, 1]
        methods: [manet_dic, manet_cov_dic]
        caption: Share of replicates in which DIC picks K = 2 from 1 to 3, with 95% Monte Carlo bands.

  cluster_choice:
    target: extended
    aim: Which criterion finds manet's number of clusters, and none in noise?
    generator:
      function: affinet.study.manet.generators.random_profiles
      parameters: { n_events: 20 }
    factors:
      n_actors: [40, 200]
      chances: { spread: [1, 1], sparse: [0.5, 3], faint: [5, 5] }
      n_clusters: [1, 2, 3]
    replicates: 20
    methods: [cluster_counts]
    estimands: [cluster_count]
    comparisons: [[dic_1se, dic], [dic_1se, waic], [dic_1se, waic_1se]]
    figures:
      right:
        x: n_clusters
        measures: [right_count]
        y_range: [0, 1]
        caption: >-
          Share of replicates in which each criterion picks the true K from 1 to 4, with 95% Monte
          Carlo bands.

  link_prediction:
    target: extended
    aim: Do the organizations help to predict the individuals' hidden ties?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { density: 0.1, delta: 0.8 }
    factors:
      epsilon: [2, 3]
      unobserved: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    replicates: 50
    methods: [multilevel]
    estimands: [hidden_ties]
    comparisons: [[multilevel, independent_sbm]]
    figures:
      auc:
        x: unobserved
        measures: [auc]
        y_line: 0.5
        caption: Mean AUC over the hidden dyads, with 95% Monte Carlo bands. The dotted line is chance.

  block_intervals:
    target: extended
    aim: Do the bootstrap intervals for α and γ cover at their 95% level?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { density: 0.1, epsilon: 2, delta: 0.8 }
    replicates: 100
    batch_size: 50
    methods: [multilevel_bootstrap]
    estimands: [block_parameters]

  uneven_degrees:
    target: extended
    aim: Are the blocks still found when individuals differ in how many ties they form?
    generator:
      function: affinet.study.multilevel.degrees.uneven_degrees
      parameters: { density: 0.05, epsilon: 4, delta: 0.8 }
    factors:
      degree_spread: [0, 0.25, 0.5, 0.75, 1]
    replicates: 50
    methods: [multilevel, multilevel_evidence]
    estimands: [blocks, correction]
    comparisons: [[multilevel_evidence, multilevel]]
    figures:
      ari:
        x: degree_spread
        measures: [ari_individuals, n_blocks_individuals]
        methods: [multilevel, multilevel_evidence]
        caption: >-
          Mean ARI and number of the individuals' blocks, of which there are 3, with 95% Monte Carlo
          bands. The slides' model holds at a spread of 0.

  peers_epsilon:
    target: peers
    aim: Does the ε curve match that of the authors' MLVSBM, and at what cost?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { density: 0.05, delta: 0.8 }
    factors:
      epsilon: [1.5, 2, 3]
    replicates: 10
    batch_size: 15
    methods: [multilevel, peer_mlvsbm, peer_graph_tool]
    estimands: [blocks, independence]
    comparisons: [[multilevel, peer_mlvsbm], [independent_sbm, peer_graph_tool]]
    figures:
      time:
        kind: time
        measures: [ari_individuals]
        caption: Mean ARI of the individuals' blocks against CPU time, with 95% Monte Carlo intervals.
      ari:
        x: epsilon
        measures: [ari_individuals, interdependent]
        y_range: [0, 1]
        caption: Mean ARI and the share found interdependent, with 95% Monte Carlo bands.

  peers_delta:
    target: peers
    aim: Does the δ curve match that of the authors' MLVSBM, and at what cost?
    generator:
      function: affinet.study.multilevel.generators.two_levels
      parameters: { density: 0.05, epsilon: 2 }
    factors:
      delta: [0.3333333333333333, 0.6, 1]
    replicates: 10
    batch_size: 15
    methods: [multilevel, peer_mlvsbm, peer_graph_tool]
    estimands: [blocks, independence]
    comparisons: [[multilevel, peer_mlvsbm], [independent_sbm, peer_graph_tool]]
    figures:
      time:
        kind: time
        measures: [ari_individuals]
        caption: Mean ARI of the individuals' blocks against CPU time, with 95% Monte Carlo intervals.
      ari:
        x: delta
        measures: [ari_individuals, interdependent]
        y_range: [0, 1]
        caption: Mean ARI and the share found interdependent, with 95% Monte Carlo bands.

  peers_manet:
    target: peers
    aim: Do both samplers allocate as the authors' manet does, and at what cost?
    generator:
      function: affinet.study.manet.generators.probit
      parameters:
        weights: [0.25, 0.25, 0.25, 0.25]
        mu: [0.1, -0.3]
        beta: [-0.5, 0.9]
        gamma1: [1.2, -0.8]
        gamma2: [-0.8, 1.2]
    replicates: 10
    batch_size: 5
    methods: [manet_short, manet_published_short, peer_manet]
    estimands: [heirs]
    comparisons: [[manet_short, peer_manet], [manet_published_short, peer_manet]]
    figures:
      time:
        kind: time
        measures: [ari]
        caption: >-
          Mean ARI against CPU time for one chain of 2,000 iterations, with 95% Monte Carlo
          intervals.

methods:
  manet:
    function: affinet.study.manet.methods.manet
    seconds: 0.03
  manet_published:
    function: affinet.study.manet.methods.manet
    options: { sampler: published }
    seconds: 0.03
  manet_cov:
    function: affinet.study.manet.methods.manet
    options: { covariates: true, draws: 100 }
    seconds: 0.04
  manet_cov_published:
    function: affinet.study.manet.methods.manet
    options: { covariates: true, draws: 100, sampler: published }
    seconds: 0.15
  manet_dic:
    function: affinet.study.manet.methods.manet
    options: { n_clusters: [1, 2, 3] }
    seconds: 0.1
  manet_cov_dic:
    function: affinet.study.manet.methods.manet
    options: { n_clusters: [1, 2, 3], covariates: true }
    seconds: 0.2
  cluster_counts:
    function: affinet.study.manet.methods.cluster_counts
    options: { n_clusters: [1, 2, 3, 4], chains: 1, iterations: 2000, tempering: false }
    reports: { dic: dic, dic_1se: dic_1se, waic: waic, waic_1se: waic_1se }
    seconds: 0.15
  mixture:
    function: affinet.study.manet.methods.manet
    options: { n_clusters: 4, overlap: false }
    seconds: 0.04
  exact:
    function: affinet.study.manet.methods.manet
    options: { covariates: true, draws: 199 }
    seconds: 0.03
  published:
    function: affinet.study.manet.methods.manet
    options: { covariates: true, draws: 199, sampler: published }
    seconds: 0.03
  latent_blocks:
    function: affinet.study.multilevel.latent_blocks.latent_blocks
    options: { n_blocks: [4, null] }
    seconds: 0.03
  oracle:
    function: affinet.study.manet.methods.oracle
    sees_truth: true
    seconds: 0.01
  multilevel:
    function: affinet.study.multilevel.methods.multilevel
    reports: { multilevel: multilevel, independent_sbm: independent }
    seconds: 0.02
  multilevel_bic:
    function: affinet.study.multilevel.methods.multilevel
    options: { criterion: bic }
    reports: { multilevel_bic: multilevel, independent_sbm_bic: independent }
    seconds: 0.02
  multilevel_evidence:
    function: affinet.study.multilevel.methods.multilevel
    options: { criterion: evidence }
    reports: { multilevel_evidence: multilevel }
    seconds: 0.06
  multilevel_default:
    function: affinet.study.multilevel.methods.multilevel
    options: { criterion: evidence, p_value: true }
    reports: { multilevel_default: multilevel, independent_sbm_default: independent }
    seconds: 0.1
  multilevel_oracle:
    function: affinet.study.multilevel.oracle.oracle
    sees_truth: true
    reports: { oracle: oracle }
    seconds: 0.01
  multilevel_tested:
    function: affinet.study.multilevel.methods.multilevel
    options: { p_value: true }
    reports: { multilevel: multilevel }
    seconds: 0.02
  multilevel_bootstrap:
    function: affinet.study.multilevel.methods.multilevel
    options: { bootstrap: 200 }
    reports: { multilevel: multilevel }
    seconds: 2
  # The peers. Set `command` to an interpreter that has them, if it is not the one on the path.
  peer_mlvsbm:
    script: affinet:study/peers/mlvsbm.R
    if_installed: [MLVSBM]
    seconds: 10
    timeout: 600
  peer_graph_tool:
    script: affinet:study/peers/graph_tool_sbm.py
    if_installed: [graph_tool]
    options: { deg_corr: false }
    mem_mb: 3000
    timeout: 600
  # A fifth of the paper's chain, which takes R minutes. Ours are given the same.
  peer_manet:
    script: affinet:study/peers/manet.R
    if_installed: [manet]
    options: { iterations: 2000, burn_in: 800 }
    seconds: 30
    timeout: 600
  manet_short:
    function: affinet.study.manet.methods.manet
    options: { iterations: 2000, burn_in: 800 }
    seconds: 0.01
  manet_published_short:
    function: affinet.study.manet.methods.manet
    options: { iterations: 2000, burn_in: 800, sampler: published }
    seconds: 0.01

estimands:
  heirs:
    function: affinet.study.manet.estimands.heirs
    measures: [ari, mer]
    description: Each actor's heir cluster, by ARI and, where K is right, by MER.
  cluster_count:
    function: affinet.study.manet.estimands.cluster_count
    measures: [n_clusters, right_count, too_many]
    description: K, the number of parent clusters.
  coefficients:
    function: affinet.study.manet.estimands.coefficients
    measures: [mu, beta, gamma1, gamma2, "*_mu_?", "*_beta_?", "*_gamma[12]_?"]
    description: μ, β, γ₁ and γ₂ in each cluster, by posterior means and 95% credible intervals.
  calibration:
    function: affinet.study.manet.estimands.calibration
    measures: ["*_empty_weight", "*_overlap_weight", "*_lowest", "*_highest"]
    description: >-
      Four quantities that ignore the labels: the weights of the empty and of the overlap heir,
      and the lowest and the highest parent's parameter, averaged over events or coefficients.
  blocks:
    function: affinet.study.multilevel.estimands.blocks
    measures: [ari_individuals, ari_organizations, "n_blocks_*", "right_count_*"]
    description: Each level's blocks, by ARI, and their number.
  block_parameters:
    function: affinet.study.multilevel.estimands.block_parameters
    measures: [right_counts, "*_alpha_*", "*_gamma_*"]
    description: >-
      α where its level's block count is right, and γ where both are. right_counts is the share
      of replicates in which both are.
  independence:
    function: affinet.study.multilevel.estimands.independence
    measures: [interdependent, rejected]
    description: Whether the levels are interdependent.
  whole_answer:
    function: affinet.study.multilevel.estimands.whole_answer
    measures: [whole_answer]
    description: Whether both block counts are right and the levels are found interdependent.
  correction:
    function: affinet.study.multilevel.degrees.correction
    measures: [degree_corrected]
    description: Whether the fit corrects for the individuals' degrees.
  hidden_ties:
    function: affinet.study.multilevel.estimands.hidden_ties
    measures: [auc]
    description: Which hidden dyads are ties, by the area under the ROC curve.

labels:
  manet_published: manet, published sampler
  manet_cov: manet+cov
  manet_cov_published: manet+cov, published sampler
  manet_dic: manet, K by DIC
  manet_cov_dic: manet+cov, K by DIC
  dic: DIC
  dic_1se: DIC, one standard error
  waic: WAIC
  waic_1se: WAIC, one standard error
  n_clusters: Clusters K
  equal: equal weights
  mixture: Mixture without overlap
  exact: Exact sampler
  published: Published sampler
  oracle: True parameters
  multilevel: Multilevel
  multilevel_bic: Multilevel, BIC
  multilevel_evidence: Multilevel, evidence
  latent_blocks: Latent block model
  degree_spread: Spread of log propensities
  degree_corrected: Share corrected
  multilevel_default: Multilevel, default
  independent_sbm: Independent SBMs
  independent_sbm_bic: Independent SBMs, BIC
  independent_sbm_default: Independent SBMs, default
  peer_mlvsbm: R MLVSBM
  peer_graph_tool: graph-tool
  peer_manet: R manet
  manet_short: Exact sampler
  manet_published_short: Published sampler
  density: d
  epsilon: ε
  delta: δ
  n_actors: Actors, n
  n_events: d
  unobserved: Share of dyads hidden
  core_periphery: core–periphery
  mu: μ
  beta: β
  gamma1: γ₁
  gamma2: γ₂
  gamma: γ
  alpha_individuals: α of individuals
  alpha_organizations: α of organizations
  whole_answer: Whole answer
  right_count_individuals: Right count, individuals
  right_count_organizations: Right count, organizations
  right_counts: Both counts right
  ari: ARI
  mer: MER
  auc: AUC
  ari_individuals: ARI, individuals
  ari_organizations: ARI, organizations
  n_blocks_individuals: Blocks of individuals
  n_blocks_organizations: Blocks of organizations
  interdependent: Interdependent by criterion
  rejected: Permutation p ≤ 0.05
  right_count: Share with the right K
  rank_empty_weight: Empty heir's weight
  rank_overlap_weight: Overlap's weight
  rank_lowest: Lowest parent
  rank_highest: Highest parent

# Fits to your own files, with the options of the affinet command:
#
# analyses:
#   southern_women:
#     model: manet
#     attendance: examples/southern_women/attendance.csv
#     clusters: 2
