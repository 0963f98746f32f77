$schema: https://json-schema.org/draft/2020-12/schema
description: The studies to simulate, and the user's own data to analyse.
type: object
additionalProperties: false
required: [seed]
properties:
  seed:
    description: The master seed, from which each dataset's and each fit's seed derives.
    type: integer
    minimum: 0
  replicates:
    description: Replaces every study's number of replicates.
    $ref: "#/$defs/count"
  batch_size:
    description: Replaces every study's batch size.
    $ref: "#/$defs/count"
  only:
    description: Run just these studies and analyses.
    $ref: "#/$defs/names"
  methods:
    description: The methods that studies can name.
    type: object
    default: {}
    propertyNames: { $ref: "#/$defs/name" }
    additionalProperties: { $ref: "#/$defs/method" }
  estimands:
    description: The estimands that studies can name.
    type: object
    default: {}
    additionalProperties: { $ref: "#/$defs/estimand" }
  studies:
    description: The simulation studies. Each has a folder under results/.
    type: object
    default: {}
    propertyNames:
      $ref: "#/$defs/name"
      not: { enum: [analyses, logs] }
    additionalProperties: { $ref: "#/$defs/study" }
  analyses:
    description: Fits to your own files. Each has a folder under results/analyses/.
    type: object
    default: {}
    propertyNames: { $ref: "#/$defs/name" }
    additionalProperties: { $ref: "#/$defs/analysis" }
  labels:
    description: What figures and tables call a method, factor, level or measure.
    type: object
    default: {}
    additionalProperties: { type: string }

$defs:
  count: { type: integer, minimum: 1 }
  name: { type: string, pattern: "^[A-Za-z][A-Za-z0-9_]*$" }
  names: { type: array, items: { $ref: "#/$defs/name" }, uniqueItems: true }
  level:
    description: Text starts with a letter or digit, so that no spreadsheet reads it as a formula.
    type: [number, boolean, string]
    pattern: '^\w'
  numbers: { type: array, items: { type: number } }
  function:
    description: An import path, such as my_package.methods.spectral.
    type: string
    pattern: '^\w+(\.\w+)+$'
  depends_on:
    description: Files that it reads, so that an edit to one counts as an edit to it.
    type: array
    items: { type: string }

  method:
    type: object
    additionalProperties: false
    properties:
      function: { $ref: "#/$defs/function" }
      script:
        description: In place of a function, a file in R or Python that defines `method`.
        type: string
      command: { description: The script's interpreter., type: string, pattern: '\S' }
      conda: { description: A file with the script's conda environment., type: string }
      depends_on: { $ref: "#/$defs/depends_on" }
      if_installed:
        description: Leave the method out unless its interpreter has these packages.
        type: array
        items: { type: string, pattern: '^[A-Za-z][\w.]*$' }
      timeout:
        description: The seconds on the clock after which one fit has failed.
        type: number
        exclusiveMinimum: 0
      max_mem_mb:
        description: The memory above which one fit has failed.
        $ref: "#/$defs/count"
      options:
        description: Keywords for function(data, rng, **options).
        type: object
        default: {}
      reports:
        description: For a function that returns several sets of estimates, the set behind each method name.
        type: object
        propertyNames: { $ref: "#/$defs/name" }
        additionalProperties: { type: string }
      sees_truth:
        description: Pass the truth as a keyword. For oracles only.
        type: boolean
        default: false
      seconds:
        description: The CPU time of one fit, from which a cluster job's time limit follows.
        type: number
        exclusiveMinimum: 0
        default: 1
      mem_mb:
        description: The memory that a cluster job asks for on its first attempt.
        $ref: "#/$defs/count"
        default: 1000

  estimand:
    type: object
    additionalProperties: false
    required: [function, description]
    properties:
      function: { $ref: "#/$defs/function" }
      description: { description: What is estimated and how it is scored., type: string }
      measures:
        description: The measures that figures may name. * stands for any text.
        type: array
        items: { type: string }
        default: ["*"]

  study:
    type: object
    additionalProperties: false
    required: [generator, replicates, methods, estimands]
    properties:
      aim: { description: The question that the study answers., type: string, default: "" }
      target:
        description: Whether `snakemake` runs the study, or `snakemake extended`, or `snakemake peers`.
        enum: [default, extended, peers]
        default: default
      generator:
        type: object
        additionalProperties: false
        required: [function]
        properties:
          function: { $ref: "#/$defs/function" }
          depends_on: { $ref: "#/$defs/depends_on" }
          parameters:
            description: Keywords for function(rng, **parameters) that stay fixed.
            type: object
            default: {}
      factors:
        description: Keywords that vary. Each is a list of values, or values by label.
        type: object
        default: {}
        propertyNames: { $ref: "#/$defs/name" }
        additionalProperties:
          type: [array, object]
          minItems: 1
          minProperties: 1
          items: { $ref: "#/$defs/level" }
          propertyNames: { $ref: "#/$defs/level" }
      method_factors:
        description: The factors that set an option of methods, not of the generator, with those methods.
        type: object
        default: {}
        additionalProperties: { $ref: "#/$defs/names", minItems: 1 }
      replicates: { description: Datasets at each point of the grid., $ref: "#/$defs/count" }
      batch_size:
        description: The most datasets in one job. It never changes a result.
        $ref: "#/$defs/count"
        default: 500
      methods: { description: Keys of methods., $ref: "#/$defs/names", minItems: 1 }
      estimands: { description: Keys of estimands., $ref: "#/$defs/names", minItems: 1 }
      comparisons:
        description: Pairs of a method and its baseline, for paired differences.
        type: array
        default: []
        uniqueItems: true
        items: { $ref: "#/$defs/names", minItems: 2, maxItems: 2 }
      published:
        description: Numbers from the literature to set beside ours.
        type: array
        default: []
        items: { $ref: "#/$defs/published" }
      figures:
        description: The figures, by file name.
        type: object
        default: {}
        propertyNames: { $ref: "#/$defs/name" }
        additionalProperties: { $ref: "#/$defs/figure" }
      tables:
        description: The tables for print, by file name.
        type: object
        default: {}
        propertyNames: { $ref: "#/$defs/name" }
        additionalProperties: { $ref: "#/$defs/table" }
      target_mcse:
        description: By measure, the Monte Carlo error for which to report the replicates needed.
        type: object
        default: {}
        additionalProperties: { type: number, exclusiveMinimum: 0 }

  published:
    type: object
    additionalProperties: false
    required: [methods, measure, values]
    properties:
      methods: { description: The methods to compare with it., $ref: "#/$defs/names" }
      baseline: { description: Makes it a paired difference., $ref: "#/$defs/name" }
      measure: { description: As summary.csv names it., type: string, pattern: '^\w+$' }
      values: { description: The published means., $ref: "#/$defs/numbers" }
      se: { description: Their standard errors., $ref: "#/$defs/numbers" }
      replicates:
        description: The source's replicates, which stand in for se. By default the study's own.
        $ref: "#/$defs/count"
      at:
        description: For some factors, the level of each value. The others are averaged over.
        type: object
        additionalProperties: { type: array, items: { $ref: "#/$defs/level" } }

  where:
    description: For some factors, the level or the levels to show.
    type: object
    additionalProperties:
      type: [number, boolean, string, array]
      items: { $ref: "#/$defs/level" }
      minItems: 1
      uniqueItems: true

  table:
    type: object
    additionalProperties: false
    required: [measures]
    properties:
      caption: { description: Set above the table., type: string, default: "" }
      measures:
        description: What to show. * stands for any text.
        type: array
        items: { type: string }
        minItems: 1
      methods: { description: The methods to show. By default all., $ref: "#/$defs/names" }
      where: { $ref: "#/$defs/where" }
      columns:
        description: Which of the factors, method, parameter and measure run across the page.
        $ref: "#/$defs/names"
        minItems: 1
        default: [measure]
      paired: { description: Show the paired differences., type: boolean, default: false }
      wide: { description: Span both columns of a LaTeX page., type: boolean, default: false }
      percent:
        description: The measures to show in percent. * stands for any text.
        type: array
        items: { type: string }
        default: []

  figure:
    type: object
    additionalProperties: false
    properties:
      kind:
        description: How to draw it, unless a function does.
        enum: [curves, distribution, methods, posteriors, ranks, time, zip]
        default: curves
      function: { $ref: "#/$defs/function" }
      options: { description: "Keywords for function(view, **options).", type: object, default: {} }
      caption: { description: Shown in the report., type: string, default: "" }
      measures: { description: What to draw., $ref: "#/$defs/names", default: [] }
      methods: { description: The methods to draw. By default all., $ref: "#/$defs/names" }
      x: { description: The factor on the horizontal axis., $ref: "#/$defs/name" }
      where: { $ref: "#/$defs/where" }
      overlay: { description: Draw all measures in one panel., type: boolean, default: false }
      y_label: { description: The vertical axis's label. By default the measure's., type: string }
      y_range:
        description: The lowest and highest value to show in curves.
        $ref: "#/$defs/numbers"
        minItems: 2
        maxItems: 2
      log_x: { description: Make the horizontal axis logarithmic., type: boolean, default: false }
      x_line: { description: Where to draw a vertical reference line., type: number }
      y_line: { description: Where to draw a horizontal reference line., type: number }

  analysis:
    description: The options of the affinet command, which checks their values.
    type: object
    required: [model]
    properties:
      model: { description: The subcommand., enum: [manet, multilevel, sbm, bipartite] }
