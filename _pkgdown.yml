template:
  bootstrap: 5

reference:
  - title: Pick rows of a table
    contents:
      - mmd_quantize
      - mmd_limit
      - mmd_quantize_shards
      - mmd_quantization
      - predict.mmd_quantization
      - mmdquant-tables
      - mmd_control
  - title: Split data and thin draws
    contents:
      - mmd_split
      - mmd_thin
  - title: Design an experiment
    contents:
      - mmd_design
      - targets
      - plot.mmd_design
      - design_criteria
  - title: Measure a match
    contents:
      - mmd
      - mmd_balance
      - discrepancy
      - kernels
      - kernel_matrix
  - title: Solve for weights
    contents:
      - mmd_weights
      - mmd_solve
      - mmd_path
      - project_simplex

articles:
  - title: Tasks
    navbar: ~
    contents: [mmdquant, matching, splitting, thinning, weights, designs, large-data]
  - title: Background
    navbar: Background
    contents: [method, benchmarks]
